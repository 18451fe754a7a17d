// Work that computes, blocks and arrives unevenly. go/real.go defines each workload.
import BenchKit
import CoCore
import Glibc

@inline(never)
private func churn(_ seed: Int, _ rounds: Int) -> Int {
    var state: UInt = UInt(bitPattern: seed)
    for _ in 0..<rounds { state = (state ^ state >> 29) &* 0x9e37_79b9_7f4a_7c15 }
    return Int(bitPattern: state)
}

private func checksum(items: Int, rounds: Int) -> Int {
    (1...items).reduce(0) { $0 &+ churn($1, rounds) }
}

private func milliseconds(_ duration: Duration) -> Figure {
    Figure(value: duration / .milliseconds(1), unit: "ms")
}

private func stages(items: Int, rounds: Int) throws -> Figure {
    let expected: Int = checksum(items: items, rounds: 2 * rounds)
    let values: Chan<Int> = Chan(capacity: 16)
    co_launch {
        for _ in 0..<10_000 { try values.send(0) }
        for item in 1...items { try values.send(churn(item, rounds)) }
    }
    _ = try consume(10_000, values)
    return try measure(nanosecondsPerMillisecond, "ms", expecting: expected) {
        try (0..<items).reduce(0) { sum, _ in try sum &+ churn(values.receive(), rounds) }
    }
}

@Sendable func coarseStages(_ bench: Bench) throws -> Figure {
    try stages(items: bench.size(2000), rounds: 100_000)
}

@Sendable func fineStages(_ bench: Bench) throws -> Figure {
    try stages(items: bench.size(100_000), rounds: 2000)
}

@Sendable func skew(_ bench: Bench) throws -> Figure {
    let items: Int = bench.size(500)
    let rounds: Int = 100_000
    let results: Chan<Int> = Chan(capacity: 2 * items)
    let inboxes: [Chan<Int>] = (0..<8).map { _ in Chan(capacity: items) }
    defer { for inbox in inboxes { inbox.close() } }
    for inbox in inboxes {
        co_launch { for seed in inbox { try results.send(churn(seed, rounds)) } }
    }
    return try measure(nanosecondsPerMillisecond, "ms", expecting: 8 &* checksum(items: items, rounds: rounds)) {
        var sum: Int = 0
        for (first, second) in [(0, 2), (1, 3), (4, 5), (6, 2)] {
            for item in 1...items {
                try inboxes[first].send(item)
                try inboxes[second].send(item)
            }
            for _ in 0..<2 * items { sum &+= try results.receive() }
        }
        return sum
    }
}

private func worstLateness(until end: ContinuousClock.Instant) throws -> Duration {
    var worst: Duration = .zero
    while co_now() < end {
        let due: ContinuousClock.Instant = co_now() + .milliseconds(1)
        try co_delay(.milliseconds(1))
        worst = max(worst, co_now() - due)
    }
    return worst
}

private func lateness(_ bench: Bench, hold: @escaping @Sendable (Duration) -> Void) throws -> Figure {
    let rounds: [Duration] = try (0..<5).map { _ in
        let end: ContinuousClock.Instant = co_now() + .milliseconds(400) / bench.divisor
        let tickers: [Promise<Duration>] = (0..<8).map { _ in co_async { try worstLateness(until: end) } }
        try co_launch {
            try co_delay(.milliseconds(50) / bench.divisor)
            hold(.milliseconds(300) / bench.divisor)
        }.join()
        return try tickers.reduce(.zero) { try max($0, $1.await()) }
    }
    return milliseconds(rounds.sorted()[2])
}

@Sendable func hog(_ bench: Bench) throws -> Figure {
    try lateness(bench) { length in
        let end: ContinuousClock.Instant = .now + length
        while .now < end { if churn(1, 100_000) == 0 { fail(1, "churn lost its state") } }
    }
}

@Sendable func blocked(_ bench: Bench) throws -> Figure {
    try lateness(bench) { usleep(UInt32($0 / .microseconds(1))) }
}

private func readByte(from socket: Int32) throws -> UInt8 {
    var byte: UInt8 = 0
    while read(socket, &byte, 1) != 1 { try co_wait(readable: socket) }
    return byte
}

private func write(_ byte: UInt8, to socket: Int32) {
    verify(write(socket, [byte], 1), 1)
}

private func latencies(ofClient client: Int, among clients: Int, requests: Int) throws -> [Duration] {
    let pause: Duration = .milliseconds(8)
    var pair: [Int32] = [0, 0]
    verify(Int(socketpair(AF_UNIX, Int32(SOCK_STREAM.rawValue | SOCK_NONBLOCK.rawValue), 0, &pair)), 0)
    co_launch { [far = pair[1]] in
        for _ in 0..<requests {
            let weight: UInt8 = try readByte(from: far)
            write(churn(1, 10_000 + Int(weight) * 14_000_000) == 0 ? 2 : weight, to: far)
        }
    }
    try co_delay(pause * client / clients)
    return try (0..<requests).compactMap { request in
        let due: ContinuousClock.Instant = co_now() + pause
        try co_delay(pause)
        write(request == client * requests / clients ? 1 : 0, to: pair[0])
        return try readByte(from: pair[0]) == 0 ? co_now() - due : nil
    }
}

@Sendable func tail(_ bench: Bench) throws -> Figure {
    let requests: Int = max(bench.size(100), 2)
    let clients: [Promise<[Duration]>] = (0..<16).map { client in
        co_async { try latencies(ofClient: client, among: 16, requests: requests) }
    }
    let sorted: [Duration] = try clients.flatMap { try $0.await() }.sorted()
    verify(sorted.count, 16 * (requests - 1))
    return milliseconds(sorted[sorted.count * 99 / 100])
}
