import CoCore
import Dispatch

private enum Bound {
    @TaskLocal static var number = -1
}

private final class Box {
    var count = 0
}

private actor Echo {
    func say() -> Int { Bound.number }
}

private func bumpAroundAWait(_ count: inout Int) throws {
    try co_delay(.milliseconds(1))
    count += 1
}

/// Waits with each of Swift's thread-local words in use: in an exclusive access, a binding, a Task and an actor.
private func isUndisturbed(_ number: Int) throws -> Bool {
    try Bound.$number.withValue(number) {
        let box = Box()
        try bumpAroundAWait(&box.count)
        let echoed = try co_await {
            try await co_enter { try bumpAroundAWait(&box.count) }
            return await Echo().say()
        }
        return try box.count == 2 && echoed == number && co_async { Bound.number }.await() == number
    }
}

@_cdecl("count_undisturbed_coroutines")
public func countUndisturbedCoroutines() -> Int32 {
    let schedulers: [(any CoroutineScheduler)?] = [nil, CoPool(threads: 2), CoPool.balanced, DispatchQueue.global()]
    let results = try? co_run {
        try schedulers.flatMap { scheduler in try (0..<50).co_map(on: scheduler) { try isUndisturbed($0) } }
    }
    return Int32(results?.count { $0 } ?? -1)
}
