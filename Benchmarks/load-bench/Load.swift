import BenchKit
import CoCore
import Glibc
import Synchronization

private func cpuTime() -> Duration {
    var time: timespec = timespec()
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time)
    return .seconds(time.tv_sec) + .nanoseconds(time.tv_nsec)
}

private func compute(for length: Duration) {
    let end: Duration = cpuTime() + length
    while cpuTime() < end {}
}

private func milliseconds(_ duration: Duration) -> Figure {
    Figure(value: duration / .milliseconds(1), unit: "ms")
}

@Sendable func siblings(_ bench: Bench) throws -> Figure {
    let count: Int = bench.size(5_000_000)
    return try measure(nanosecondsPerMillisecond, "ms", expecting: sumBelow(count)) {
        let numbers: Chan<Int> = Chan(capacity: 64)
        co_launch {
            defer { numbers.close() }
            for number in 0..<count { try numbers.send(number) }
        }
        return try co_async { numbers.reduce(0, +) }.await()
    }
}

@Sendable func forkJoin(_ bench: Bench) throws -> Figure {
    @Sendable @inline(never) func churn(_ seed: Int) -> Int {
        (0..<50_000).reduce(seed) { state, _ in (state ^ state >> 29) &* 0x2545_F491_4F6C_DD1D } & 0xffff
    }
    let rounds: Int = bench.size(1000)
    let expected: Int = (0..<4).map(churn).reduce(0, +)
    return try measure(1000 * rounds, "µs/round", expecting: rounds * expected) {
        try (0..<rounds).reduce(0) { sum, _ in try (0..<4).co_map(churn).reduce(sum, +) }
    }
}

/// Returns the worst lateness of a 1 ms timer, and the most computations that were under way at once.
private func tickBesideBacklog(_ bench: Bench) throws -> (lateness: Duration, most: Int) {
    let (isDone, running, most): (Chan<Void>, Counter, Counter) = (Chan(), Counter(), Counter())
    let ticker: Promise<Duration> = co_async {
        var worst: Duration = .zero
        while !isDone.isClosed {
            worst = max(worst, try ContinuousClock().measure { try co_delay(.milliseconds(1)) } - .milliseconds(1))
        }
        return worst
    }
    try co_delay(.milliseconds(5))
    _ = try (0..<100).co_map { _ in
        most.value.max(running.value.add(1, ordering: .relaxed).newValue, ordering: .relaxed)
        compute(for: .milliseconds(30) / bench.divisor)
        running.value.subtract(1, ordering: .relaxed)
    }
    isDone.close()
    return (try ticker.await(), most.value.load(ordering: .relaxed))
}

private final class Counter: Sendable {
    let value: Atomic<Int> = Atomic(0)
}

@Sendable func timerBehind(_ bench: Bench) throws -> Figure {
    milliseconds(try tickBesideBacklog(bench).lateness)
}

@Sendable func computingAtOnce(_ bench: Bench) throws -> Figure {
    Figure(value: Double(try tickBesideBacklog(bench).most), unit: "computations")
}

private func spread(of served: [Int]) -> Figure {
    Figure(value: Double(served.max() ?? 0) / Double(max(served.min() ?? 0, 1)), unit: "times")
}

@Sendable func launchShares(_ bench: Bench) throws -> Figure {
    let start: Promise<ContinuousClock.Instant> = Promise()
    let clients: [Promise<Int>] = (0..<500).map { _ in
        co_async {
            let end: ContinuousClock.Instant = try start.await()
            var served: Int = 0
            while .now < end {
                try co_async { compute(for: .microseconds(5)) }.await()
                served += 1
            }
            return served
        }
    }
    try co_delay(.milliseconds(20))
    start.fulfill(.now + .milliseconds(400) / bench.divisor)
    return spread(of: try clients.map { try $0.await() })
}

@Sendable func taskShares(_ bench: Bench) throws -> Figure {
    try CoPool.balanced(threads: bench.threads).becomeDefaultExecutor()
    // Counting begins once all exist. If their creator loses its CPU, the first few have the pool to themselves.
    let begin: ContinuousClock.Instant = .now + .milliseconds(100) / bench.divisor
    let end: ContinuousClock.Instant = begin + .milliseconds(800) / bench.divisor
    let clients: [Task<Int, Never>] = (0..<5000).map { _ in
        Task {
            var served: Int = 0
            while case let now:ContinuousClock.Instant = .now, now < end {
                await Task { compute(for: .microseconds(5)) }.value
                if now >= begin { served += 1 }
            }
            return served
        }
    }
    return spread(of: try clients.map { client in try co_await { await client.value } })
}

@Sendable func priorityOnPool(_ bench: Bench) throws -> Figure {
    try CoPool.balanced(threads: bench.threads).becomeDefaultExecutor()
    return try priorityOnSwiftsPool(bench)
}

@Sendable func priorityOnSwiftsPool(_ bench: Bench) throws -> Figure {
    for _ in 0..<1000 { Task(priority: .background) { compute(for: .milliseconds(1) / bench.divisor) } }
    let waits: [Duration] = try (0..<10).map { _ in
        try co_delay(.milliseconds(10) / bench.divisor)
        let asked: ContinuousClock.Instant = .now
        let urgent: Task<Duration, Never> = Task(priority: .high) { .now - asked }
        return try co_await { await urgent.value }
    }
    return milliseconds(waits.reduce(.zero, max))
}
