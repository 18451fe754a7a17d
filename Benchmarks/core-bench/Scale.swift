// The same number of operations among a million things, or with a divisor among fewer. Each is timed once everything
// exists, so that first-touch page faults stay out of it.
import BenchKit
import CoCore

/// Coroutines queue at one channel; an operation wakes the first, which goes to the back.
@Sendable func scaleCoroutines(_ bench: Bench) throws -> Figure {
    let count: Int = bench.size(1_000_000)
    let operations: Int = min(2_000_000, 200 * count)
    let work: Chan<Int> = Chan()
    let done: Chan<Int> = Chan()
    defer { work.close() }
    for _ in 0..<count {
        co_launch {
            try done.send(0)
            for value in work { try done.send(value) }
        }
    }
    _ = try consume(count, done)
    return try measure(operations, "ns/op", expecting: sumBelow(operations)) {
        try (0..<operations).reduce(0) { sum, value in
            try work.send(value)
            return try sum + done.receive()
        }
    }
}

/// Coroutines sleep for scattered times; an operation starts and stops a deadline that falls among theirs.
@Sendable func scaleTimers(_ bench: Bench) throws -> Figure {
    let count: Int = bench.size(1_000_000)
    let operations: Int = min(2_000_000, 200 * count)
    @Sendable func scattered(_ index: Int) -> Duration {
        .seconds(1000) + .microseconds(index &* 2_654_435_761 % 1_000_000_007)
    }
    let sleepers: CoScope = CoScope()
    defer { sleepers.cancel() }
    let started: Chan<Int> = Chan()
    co_launch(in: sleepers) {
        for index in 0..<count {
            co_launch {
                try started.send(0)
                try co_delay(scattered(index))
            }
        }
        try co_delay(.infinity)
    }
    _ = try consume(count, started)
    try co_pause()
    return try measure(operations, "ns/op", expecting: sumBelow(operations)) {
        try (0..<operations).reduce(0) { sum, value in try co_timeout(scattered(count + value)) { sum + value } }
    }
}

/// A channel stays this full; an operation sends one element and receives the oldest.
@Sendable func scaleElements(_ bench: Bench) throws -> Figure {
    let count: Int = bench.size(1_000_000)
    let operations: Int = min(20_000_000, 2000 * count)
    let queue: Chan<Int> = Chan(.unbounded)
    for value in 0..<count { try queue.send(value) }
    return try measure(operations, "ns/op", expecting: sumBelow(operations)) {
        try (0..<operations).reduce(0) { sum, value in
            try queue.send(count + value)
            return try sum + queue.receive()
        }
    }
}
