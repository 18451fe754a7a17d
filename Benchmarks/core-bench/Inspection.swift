// What looking inside costs.
import BenchKit
import CoCore
import Glibc

/// Calls `body` while that many children of the caller are parked.
private func amongParked<T>(_ count: Int, _ body: () throws -> T) throws -> T {
    let started: Chan<Int> = Chan()
    let gate: Chan<Int> = Chan()
    defer { gate.close() }
    for _ in 0..<count {
        co_launch(name: "parked") {
            try started.send(0)
            for _ in gate {}
        }
    }
    _ = try consume(count, started)
    return try body()
}

private func countParked() -> Int {
    Coroutine.snapshot().count { $0.name == "parked" }
}

@Sendable func snapshot(_ bench: Bench) throws -> Figure {
    let count: Int = bench.size(100_000)
    return try amongParked(count) { measure(nanosecondsPerMillisecond, "ms", expecting: count, countParked) }
}

/// The longest that a launch takes while another thread makes a snapshot. It is the worst placed launch, since it needs
/// the lock on the parent of all those that are being listed.
@Sendable func snapshotPause(_ bench: Bench) throws -> Figure {
    let count: Int = bench.size(100_000)
    return try amongParked(count) {
        let counted: Promise<Int> = co_async(on: CoPool(threads: 1)) { countParked() }
        var longest: Duration = .zero
        repeat {
            longest = try max(longest, ContinuousClock().measure { try co_launch {}.join() })
        } while counted.isPending
        verify(try counted.await(), count)
        return Figure(value: longest / .milliseconds(1), unit: "ms")
    }
}

/// A round trip is six events: a wake, a park and a run on each side. The figure is what tracing adds to each.
private func costOfAnEvent(bursts: Int, roundTrips: Int, rest: Duration) throws -> Figure {
    func medianRoundTrip() throws -> Double {
        let times: [Double] = try (0..<bursts).map { _ in
            try co_delay(rest)
            return try pingpong(Bench(divisor: 1_000_000 / roundTrips, threads: 1)).value
        }
        return times.sorted()[bursts / 2]
    }
    let path: String = "\(getenv("TMPDIR").map { String(cString: $0) } ?? "/tmp")/cokit-bench-\(getpid()).json"
    defer { unlink(path) }
    let plain: Double = try medianRoundTrip()
    let traced: Double = try Coroutine.trace(to: path, medianRoundTrip)
    return Figure(value: (traced - plain) / 6, unit: "ns/event")
}

/// Bursts that a thread's buffer holds, so this is the cost to the traced thread.
@Sendable func traceEvent(_ bench: Bench) throws -> Figure {
    try costOfAnEvent(bursts: bench.size(100), roundTrips: 1000, rest: .milliseconds(5))
}

/// Nothing but events, so the thread has to wait for the writer, and this is the cost of the text and the file.
@Sendable func traceFlood(_ bench: Bench) throws -> Figure {
    try costOfAnEvent(bursts: 1, roundTrips: bench.size(100_000), rest: .zero)
}
