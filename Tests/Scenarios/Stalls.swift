import CoCore
import Foundation
import Synchronization

private let isOver = Atomic(false)

@inline(never) func sleepThatStalls() {
    say("slept with result \(usleep(1_000_000_000))")
}

@inline(never) func loopThatStalls() {
    while !isOver.load(ordering: .relaxed) {}
}

/// Holds a thread until it is killed, while the main thread has exited into `dispatchMain`.
func stall(_ variant: String) {
    let pool = CoPool(threads: 1)
    switch variant {
    case "task": Task.detached(executorPreference: pool) { sleepThatStalls() }
    case "queue": co_launch(on: DispatchQueue.global(), name: "cruncher") { loopThatStalls() }
    default: co_launch(on: pool, name: "sleeper") { sleepThatStalls() }
    }
    withExtendedLifetime(pool) { dispatchMain() }
}
