import BenchKit
import CoKitLinux

@Sendable func asyncAwait(_ bench: Bench) throws -> Figure {
    try measureCalls(bench.size(300_000), each: 1) { try co_async { 1 }.await() }
}

@Sendable func readLock(_ bench: Bench) throws -> Figure {
    let lock: CoReadWriteLock = CoReadWriteLock()
    return try measureCalls(bench.size(2_000_000), callers: 8, each: 1) { try lock.withReadLock { 1 } }
}

@Sendable func permit(_ bench: Bench) throws -> Figure {
    let permits: CoSemaphore = CoSemaphore(4)
    return try measureCalls(bench.size(320_000), callers: 16, each: 1) {
        try permits.withPermit { try co_pause() }
        return 1
    }
}

@Sendable func stringChannel(_ bench: Bench) throws -> Figure {
    let count: Int = bench.size(1_000_000)
    let channel: Chan<String> = Chan(capacity: 64)
    return measure(count, "ns", expecting: count * "message number 1000000".utf8.count) {
        co_launch {
            defer { channel.close() }
            for number: Int in 1_000_000..<1_000_000 + count { try channel.send("message number \(number)") }
        }
        return channel.reduce(0) { $0 + $1.utf8.count }
    }
}

@Sendable func sleepers(_ bench: Bench) throws -> Figure {
    let count: Int = bench.size(100_000)
    return try measure(count, "ns", expecting: sumBelow(count)) {
        try (0..<count).co_map { (number: Int) in
            try co_delay(.milliseconds(20))
            return number
        }.reduce(0, +)
    }
}
