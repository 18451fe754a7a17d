import BenchKit
import CoCore

@inline(never) @concurrent
private func echo(_ value: Int) async -> Int {
    value
}

private actor Total {
    private var sum: Int = 0

    func add(_ value: Int) -> Int {
        sum += value
        return sum
    }
}

/// A coroutine calls an async function that does not suspend.
@Sendable func callAsync(_ bench: Bench) throws -> Figure {
    let count: Int = bench.size(1_000_000)
    return try measure(count, "ns/call", expecting: sumBelow(count)) {
        var sum: Int = 0
        for value in 0..<count { sum += try co_await { await echo(value) } }
        return sum
    }
}

/// A coroutine calls a Swift actor that is free.
@Sendable func callActor(_ bench: Bench) throws -> Figure {
    let count: Int = bench.size(1_000_000)
    let total: Total = Total()
    return try measure(count, "ns/call", expecting: sumBelow(count)) {
        var sum: Int = 0
        for value in 0..<count { sum = try co_await { await total.add(value) } }
        return sum
    }
}

/// Async code calls a coroutine that does not wait.
@Sendable func callCoroutine(_ bench: Bench) throws -> Figure {
    let count: Int = bench.size(1_000_000)
    return try measure(count, "ns/call", expecting: sumBelow(count)) {
        try co_await {
            var sum: Int = 0
            for value in 0..<count { sum += try await co_enter { value } }
            return sum
        }
    }
}

/// A round trip between a Task and a coroutine on one worker.
@Sendable func taskPingpong(_ bench: Bench) throws -> Figure {
    let count: Int = bench.size(500_000)
    let pool: CoPool = CoPool(threads: 1)
    let (pings, pongs): (Chan<Int>, Chan<Int>) = (Chan(), Chan())
    return try measure(count, "ns/round-trip", expecting: sumBelow(count)) {
        co_launch(on: pool) { for value in pings { try pongs.send(value) } }
        let task: Task<Int, any Error> = Task(executorPreference: pool) {
            defer { pings.close() }
            var replies: some AsyncIteratorProtocol<Int, any Error> = pongs.values.makeAsyncIterator()
            var sum: Int = 0
            for value in 0..<count {
                try await pings.sendAsync(value)
                sum += try await replies.next(isolation: nil) ?? 0
            }
            return sum
        }
        return try co_await { try await task.value }
    }
}
