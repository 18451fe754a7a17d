// CoKit's side of each workload. Peers/peers.go defines those that the peers share.
//
//     cokit-bench WORKLOAD THREADS [DIVISOR]    prints "WORKLOAD THREADS VALUE UNIT"
//
// It runs on a pool that pins, or with "balanced-" before WORKLOAD on a balanced one.
// DIVISOR shrinks the work, for a quick check of the checksums.
// Exit codes: 1 wrong checksum or failure, 2 usage, 3 unknown workload.
import CoCore

let workloads: [String: @Sendable (Bench) throws -> Figure] = [
    "generator": generator, "treewalk": treewalk,
    "pingpong": pingpong, "pipeline": pipeline, "fanin": fanin, "select": selectFour, "ask": ask, "timeout": timeout,
    "mutex": mutex, "mutex-held": mutexHeld, "broadcast": broadcast,
    "spawn": spawn, "skynet": skynet, "skynet-eager": eagerSkynet,
    "parked": parked, "parked-small": parkedOnSmallStacks, "workers": workers, "burst": burst,
    "queue-pingpong": queuePingpong, "queue-callbacks": queueCallbacks, "split-pingpong": splitPingpong,
    "scale-coroutines": scaleCoroutines, "scale-timers": scaleTimers, "scale-elements": scaleElements,
    "call-async": callAsync, "call-actor": callActor, "call-coroutine": callCoroutine, "task-pingpong": taskPingpong,
    "stages": coarseStages, "stages-fine": fineStages, "skew": skew, "hog": hog, "blocked": blocked, "tail": tail,
    "snapshot": snapshot, "snapshot-pause": snapshotPause, "trace-event": traceEvent, "trace-flood": traceFlood,
]

let arguments: [String] = CommandLine.arguments
guard (3...4).contains(arguments.count), let threads = Int(arguments[2]), threads > 0,
    let divisor = arguments.count == 4 ? Int(arguments[3]) : 1, divisor > 0
else { fail(2, "usage: WORKLOAD THREADS [DIVISOR]") }
let isBalanced: Bool = arguments[1].hasPrefix("balanced-")
guard let workload = workloads[String(arguments[1].dropFirst(isBalanced ? "balanced-".count : 0))]
else { fail(3, "not expressible: \(arguments[1])") }

let bench: Bench = Bench(divisor: divisor)
let pool: CoPool = isBalanced ? .balanced(threads: threads) : CoPool(threads: threads)
do {
    let figure: Figure = try co_run { try co_async(on: pool) { [bench] in try workload(bench) }.await() }
    print(arguments[1], threads, (figure.value * 100).rounded() / 100, figure.unit)
} catch {
    fail(1, "\(error)")
}
