import CoCore
import Dispatch

/// Runs in a coroutine, checks its own results, and leaves nothing behind.
typealias Workload = @Sendable (Venues) throws -> Void

private struct Inline: CoroutineScheduler {
    func scheduleTask(_ task: @escaping @Sendable () -> Void) { task() }
}

private struct Forwarding: CoroutineScheduler {
    func scheduleTask(_ task: @escaping @Sendable () -> Void) { DispatchQueue.global().async(execute: task) }
}

/// Every kind of scheduler. The private pool and queue are new for each round, so their ends are exercised too.
struct Venues {
    private let schedulers: [any CoroutineScheduler] = [
        CoPool.shared, CoPool(threads: .random(in: 1...4)), DispatchQueue(label: "serial"), DispatchQueue.global(),
        DispatchQueue.main, Inline(), Forwarding(), CoPool.balanced,
        CoPool.restless(threads: [1, 2, 3, 16].randomElement()!),
    ]

    var other: any CoroutineScheduler { schedulers.randomElement()! }

    /// Nil is the caller's own.
    var any: (any CoroutineScheduler)? { Int.random(in: 0..<4) == 0 ? nil : other }
}

/// About as long as a hop between threads, so that deadlines land before, during and after the call that they bound.
func moment() -> Duration { .microseconds(Int.random(in: 0..<150)) }

/// The result of `body`, or nil if a deadline a moment away stopped it.
func hurried<T>(_ body: () throws -> T) throws -> T? {
    do {
        return try co_timeout(moment(), body)
    } catch CoError.timedOut {
        Tally.interruptions.add(1, ordering: .relaxed)
        return nil
    }
}

/// Cancels about half of the coroutines, each at a random moment, and waits for all of them.
func harassAndJoin(_ victims: [Coroutine]) throws {
    for victim in victims.shuffled() where Bool.random() {
        try co_delay(moment() * 4)
        if !victim.isFinished { Tally.interruptions.add(1, ordering: .relaxed) }
        victim.cancel()
    }
    for victim in victims { try victim.join() }
}
