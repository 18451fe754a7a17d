import CoCore
import Foundation
import Synchronization

private let isOver = Atomic(false)
private let lock = NSLock()

@inline(never) func sleepThatStalls() {
    while usleep(1_000_000_000) != 0 { say("interrupted") }
}

@inline(never) func loopThatStalls() {
    while !isOver.load(ordering: .relaxed) {}
}

@inline(never) func lockThatStalls() {
    lock.withLock { say("locked") }
}

/// Two pairs join each other under a deadline, the second some searches of the watch after the first.
private func waitInCycles() throws {
    try co_run {
        for name in ["earlier", "later"] {
            co_launch(name: name) {
                let parent = Coroutine.current
                try co_launch { try co_timeout(.seconds(999)) { try parent?.join() } }.join()
            }
            try co_delay(.seconds(1))
        }
    }
}

/// Holds a thread until it is killed. The variant is a trouble and a place, such as "sleep balanced". Except under
/// `co_run`, the main thread has exited into `dispatchMain`.
func stall(_ variant: String) throws {
    if variant == "cycles" { return try waitInCycles() }
    let words = variant.split(separator: " ")
    let trouble: @Sendable () -> Void =
        switch words[0] {
        case "sleep": { sleepThatStalls() }
        case "loop": { loopThatStalls() }
        default: { lockThatStalls() }
        }
    @Sendable func holdLockAndLaunch() throws {
        try lock.withLock {
            co_launch(name: "culprit") { trouble() }
            try co_delay(.seconds(999))
        }
    }
    let pool = words[1] == "balanced" ? CoPool.balanced(threads: 1) : CoPool(threads: 1)
    switch words[1] {
    case "run": try co_run { co_launch(name: "holder", holdLockAndLaunch) }
    case "queue": co_launch(on: DispatchQueue(label: "stalled"), name: "holder", holdLockAndLaunch)
    case "task": Task.detached(executorPreference: pool) { trouble() }
    default: co_launch(on: pool, name: "holder", holdLockAndLaunch)
    }
    withExtendedLifetime(pool) { dispatchMain() }
}
