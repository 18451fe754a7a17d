// How a pool shares its threads out when there is more work than CPUs. go/main.go defines the rows that Go shares.
import BenchKit

runWorkload(from: [
    "siblings": siblings, "fork-join": forkJoin, "timer-behind": timerBehind, "computing-at-once": computingAtOnce,
    "launch-shares": launchShares, "task-shares": taskShares, "priority": priorityOnPool,
    "priority-native": priorityOnSwiftsPool,
])
