import BenchKit
import CoCore
import Glibc
import Synchronization

@Sendable func spawn(_ bench: Bench) throws -> Figure {
    let waves: Int = bench.size(1000)
    let width: Int = 1000
    // Each coroutine writes a slot of its own, as each goroutine does.
    nonisolated(unsafe) let results: UnsafeMutableBufferPointer<Int> = .allocate(capacity: width)
    defer { results.deallocate() }
    return try measure(waves * width, "ns/coroutine", expecting: waves * sumBelow(width)) {
        try (0..<waves).reduce(0) { sum, _ in
            results.initialize(repeating: 0)
            let wave: [Coroutine] = (0..<width).map { index in co_launch { results[index] = index } }
            for coroutine in wave { try coroutine.join() }
            return results.reduce(sum, +)
        }
    }
}

@Sendable func spawnByMap(_ bench: Bench) throws -> Figure {
    let waves: Int = bench.size(1000)
    let width: Int = 1000
    return try measure(waves * width, "ns/coroutine", expecting: waves * sumBelow(width)) {
        try (0..<waves).reduce(0) { sum, _ in try (0..<width).co_map { $0 }.reduce(sum, +) }
    }
}

private func skynetNode(_ parent: Chan<Int>, first: Int, size: Int, isEager: Bool) throws {
    if size == 1 { return try parent.send(first) }
    let sums: Chan<Int> = Chan(capacity: 10)
    for index in 0..<10 {
        let child: @Sendable () throws -> Void = {
            try skynetNode(sums, first: first + index * size / 10, size: size / 10, isEager: isEager)
        }
        _ = isEager ? co_launch_now(child) : co_launch(child)
    }
    try parent.send(consume(10, sums))
}

@Sendable func skynet(_ bench: Bench) throws -> Figure { try grow(bench, isEager: false) }

@Sendable func eagerSkynet(_ bench: Bench) throws -> Figure { try grow(bench, isEager: true) }

private func grow(_ bench: Bench, isEager: Bool) throws -> Figure {
    var power: Int = 1
    while power * 10 <= bench.size(1_000_000) { power *= 10 }
    let leaves: Int = power
    return try measure(nanosecondsPerMillisecond, "ms", expecting: sumBelow(leaves)) {
        let sum: Chan<Int> = Chan(capacity: 1)
        co_launch { try skynetNode(sum, first: 0, size: leaves, isEager: isEager) }
        return try sum.receive()
    }
}

/// Eight long-lived workers that all park first, and only then compute.
@Sendable func workers(_ bench: Bench) throws -> Figure {
    let steps: Int = bench.size(20_000_000)
    @Sendable @inline(never) func compute(_ seed: Int) -> Int {
        (0..<steps).reduce(seed) { state, _ in (state ^ state >> 7) &* 0x2545_F491_4F6C_DD1D &+ 1 } & 0xffff
    }
    let ready: Chan<Void> = Chan(.unbounded)
    let seeds: Chan<Int> = Chan(.unbounded)
    let results: Chan<Int> = Chan(.unbounded)
    for _ in 0..<8 {
        co_launch {
            try ready.send(())
            try results.send(compute(seeds.receive()))
        }
    }
    _ = try ready.receive(count: 8)
    return try measure(nanosecondsPerMillisecond, "ms", expecting: 8 * compute(1)) {
        for _ in 0..<8 { try seeds.send(1) }
        return try consume(8, results)
    }
}

/// Coroutines that all wait at one gate.
final class Crowd: Sendable {
    private let count: Int
    private let gate: Chan<Void> = Chan()
    private let signals: Chan<Void> = Chan(.unbounded)
    private let arrivals: Atomic<Int> = Atomic(0)
    private let sum: Atomic<Int> = Atomic(0)

    /// Returns once all have started.
    init(_ count: Int, stackSize: Int? = nil) throws {
        self.count = count
        for index in 0..<count {
            co_launch(stackSize: stackSize) { [self] in
                arrive()
                for _ in gate {}
                sum.add(index, ordering: .relaxed)
                arrive()
            }
        }
        try signals.receive()
    }

    /// Opens the gate, waits for all to pass, and returns the checksum.
    func disperse() throws -> Int {
        gate.close()
        try signals.receive()
        return sum.load(ordering: .relaxed)
    }

    private func arrive() {
        if arrivals.add(1, ordering: .acquiringAndReleasing).newValue % count == 0 { signals.trySend(()) }
    }
}

@Sendable func parked(_ bench: Bench) throws -> Figure { try weighCrowd(bench, stackSize: nil) }

@Sendable func parkedOnSmallStacks(_ bench: Bench) throws -> Figure { try weighCrowd(bench, stackSize: 64 << 10) }

private func weighCrowd(_ bench: Bench, stackSize: Int?) throws -> Figure {
    let count: Int = bench.size(1_000_000)
    let before: Int = residentBytes()
    let crowd: Crowd = try Crowd(count, stackSize: stackSize)
    let after: Int = residentBytes()
    verify(try crowd.disperse(), sumBelow(count))
    return Figure(value: Double(after - before) / Double(count), unit: "bytes/coroutine")
}

/// What is still resident a second after a million parked coroutines have ended.
@Sendable func burst(_ bench: Bench) throws -> Figure {
    let count: Int = bench.size(1_000_000)
    let crowd: Crowd = try Crowd(count)
    let peak: Int = residentBytes()
    verify(try crowd.disperse(), sumBelow(count))
    try co_delay(.seconds(1) / bench.divisor)
    return Figure(value: 100 * Double(residentBytes()) / Double(peak), unit: "%")
}

/// VmRSS plus VmPTE.
private func residentBytes() -> Int {
    guard let status = fopen("/proc/self/status", "r") else { fail(1, "cannot read /proc/self/status") }
    defer { fclose(status) }
    var total: Int = 0
    var line: [CChar] = [CChar](repeating: 0, count: 256)
    while fgets(&line, Int32(line.count), status) != nil {
        guard strncmp(line, "VmRSS:", 6) == 0 || strncmp(line, "VmPTE:", 6) == 0 else { continue }
        total += 1024 * strtol(Array(line.dropFirst(6)), nil, 10)
    }
    return total
}
