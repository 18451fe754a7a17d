import BenchKit
import CoCore

private let parties: Int = 4

/// Sendable because `mutex` guards `total`.
private final class Counter: @unchecked Sendable {
    let mutex: CoMutex = CoMutex()
    var total: Int = 0
}

private func countTogether(_ each: Int, pausing: Bool) throws -> Figure {
    try measure(parties * each, "ns/lock", expecting: parties * sumBelow(each)) {
        let counter: Counter = Counter()
        try co_group { group in
            for _ in 0..<parties {
                try group.launch {
                    for value in 0..<each {
                        try counter.mutex.withLock {
                            if pausing { try co_pause() }
                            counter.total += value
                        }
                    }
                }
            }
        }
        return counter.total
    }
}

@Sendable func mutex(_ bench: Bench) throws -> Figure {
    try countTogether(bench.size(2_000_000), pausing: false)
}

/// The holder lets the others run, so they all queue for the lock.
@Sendable func mutexHeld(_ bench: Bench) throws -> Figure {
    try countTogether(bench.size(250_000), pausing: true)
}

@Sendable func broadcast(_ bench: Bench) throws -> Figure {
    let count: Int = bench.size(1_000_000)
    return try measure(count, "ns/value", expecting: parties * sumBelow(count)) {
        let news: CoBroadcast<Int> = CoBroadcast()
        let sums: Chan<Int> = Chan(capacity: parties)
        for _ in 0..<parties {
            let subscription: Chan<Int> = news.subscribe(capacity: capacity)
            co_launch { try sums.send(consume(count, subscription)) }
        }
        for value in 0..<count { try news.send(value) }
        return try consume(parties, sums)
    }
}

@Sendable func resource(_ bench: Bench) throws -> Figure {
    final class Connection {
        var sum: Int = 0
    }
    let count: Int = bench.size(2_000_000)
    let pool: CoResourcePool<Connection> = CoResourcePool(limit: 4, make: { Connection() }, destroy: { _ in })
    return try measure(count, "ns/loan", expecting: sumBelow(count)) {
        for value in 0..<count { try pool.withResource { $0.sum += value } }
        return try pool.withResource(\.sum)
    }
}
