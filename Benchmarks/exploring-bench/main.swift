// How many steps a second an exploration takes. A step is a place where another may run, with four in the running.
import BenchKit
import CoTesting
import Foundation
import Synchronization

private let runs: Int = 100
private let parties: Int = 4

private actor Tally {
    private var sum: Int = 0

    func add(_ amount: Int) -> Int {
        sum += amount
        return sum
    }
}

private final class Shared: Sendable {
    let lock: NSLock = NSLock()
    let queue: DispatchQueue = DispatchQueue(label: "shared")
    let mutex: Mutex<Int> = Mutex(0)
    let tally: Tally = Tally()
}

/// The steps a second of `explore`, whose parties each make the given number of calls of `stepsPerCall` steps.
private func rate(_ bench: Bench, stepsPerCall: Int, _ explore: (_ calls: Int) throws -> Void) throws -> Figure {
    let calls: Int = bench.size(2500) / stepsPerCall
    let time: Duration = try ContinuousClock().measure { try explore(calls) }
    return Figure(value: Double(runs * parties * calls * stepsPerCall) / (time / .seconds(1)), unit: "steps/s")
}

private func inTasks(stepsPerCall: Int, _ call: @escaping @Sendable (Shared) -> Void) -> Workload {
    inTasks(stepsPerCall: stepsPerCall) { (shared: Shared, calls: Int) async in for _ in 0..<calls { call(shared) } }
}

private func inTasks(stepsPerCall: Int, _ party: @escaping @Sendable (Shared, Int) async -> Void) -> Workload {
    { (bench: Bench) throws -> Figure in
        try rate(bench, stepsPerCall: stepsPerCall) { (calls: Int) in
            try co_await {
                try await co_explore(runs: runs) {
                    let shared: Shared = Shared()
                    await withDiscardingTaskGroup { group in
                        for _ in 0..<parties { group.addTask { await party(shared, calls) } }
                    }
                }
            }
        }
    }
}

@Sendable private func pauses(_ bench: Bench) throws -> Figure {
    try rate(bench, stepsPerCall: 1) { (calls: Int) in
        try co_explore(runs: runs) {
            for _ in 0..<parties { co_launch { for _ in 0..<calls { try co_pause() } } }
        }
    }
}

runWorkload(from: [
    "pauses": pauses,
    // The hop there and the hop back, which the work between the calls makes the compiler keep.
    "actors": inTasks(stepsPerCall: 2) { (shared: Shared, calls: Int) async in
        for call: Int in 0..<calls {
            let sum: Int = await shared.tally.add(call)
            shared.mutex.withLock { $0 = sum }
        }
    },
    // Before the lock is taken, and before and after it is given back.
    "locks": inTasks(stepsPerCall: 3) { (shared: Shared) in shared.lock.withLock {} },
    "queues": inTasks(stepsPerCall: 2) { (shared: Shared) in shared.queue.sync {} },
    // It has steps only in a build with the instrumentation for Thread Sanitizer.
    "mutexes": inTasks(stepsPerCall: 2) { (shared: Shared) in shared.mutex.withLock { $0 += 1 } },
])
