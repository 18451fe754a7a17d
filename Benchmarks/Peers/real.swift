// Peer benchmark: the workloads of core-bench/go/real.go in Swift Concurrency, on its global pool.
//
//   swift-real WORKLOAD 2    prints "WORKLOAD 2 VALUE ms"
//
// That pool has a thread for each core, so confine the process to two. The channels are AsyncStreams, which never make
// a sender wait. "tail" needs waits on sockets, which the toolchain lacks.
// Exit codes: 1 wrong checksum, 3 workload not expressible.
import Glibc

@inline(never)
func churn(_ seed: UInt, _ rounds: Int) -> UInt {
    (0..<rounds).reduce(seed) { state, _ in (state ^ state >> 29) &* 0x9e37_79b9_7f4a_7c15 }
}

func checksum(_ items: UInt, _ rounds: Int) -> UInt {
    (1...items).reduce(0) { $0 &+ churn($1, rounds) }
}

func time(expecting expected: UInt, _ body: () async -> UInt) async -> Duration {
    let start: ContinuousClock.Instant = .now
    if await body() != expected { exit(1) }
    return .now - start
}

func stages(_ items: UInt, _ rounds: Int) async -> Duration {
    await time(expecting: checksum(items, 2 * rounds)) {
        let values: AsyncStream<UInt> = AsyncStream { continuation in
            Task.detached {
                for item in 1...items { continuation.yield(churn(item, rounds)) }
                continuation.finish()
            }
        }
        return await values.reduce(0) { $0 &+ churn($1, rounds) }
    }
}

func skew() async -> Duration {
    typealias Pipe = (stream: AsyncStream<UInt>, continuation: AsyncStream<UInt>.Continuation)
    let results: Pipe = AsyncStream.makeStream()
    let inboxes: [Pipe] = (0..<8).map { _ in AsyncStream.makeStream() }
    for inbox in inboxes {
        Task.detached { for await seed in inbox.stream { results.continuation.yield(churn(seed, 100_000)) } }
    }
    return await time(expecting: 8 &* checksum(500, 100_000)) {
        var sum: UInt = 0
        for (first, second) in [(0, 2), (1, 3), (4, 5), (6, 2)] {
            for item in 1...UInt(500) {
                inboxes[first].continuation.yield(item)
                inboxes[second].continuation.yield(item)
            }
            sum = await results.stream.prefix(1000).reduce(sum, &+)
        }
        return sum
    }
}

func worstLateness(until end: ContinuousClock.Instant) async -> Duration {
    var worst: Duration = .zero
    while .now < end {
        let due: ContinuousClock.Instant = .now + .milliseconds(1)
        try? await Task.sleep(for: .milliseconds(1))
        worst = max(worst, .now - due)
    }
    return worst
}

func lateness(hold: @escaping @Sendable () -> Void) async -> Duration {
    var rounds: [Duration] = []
    for _ in 0..<5 {
        let end: ContinuousClock.Instant = .now + .milliseconds(400)
        let worst: Duration = await withTaskGroup { group in
            for _ in 0..<8 { group.addTask { await worstLateness(until: end) } }
            group.addTask {
                try? await Task.sleep(for: .milliseconds(50))
                hold()
                return Duration.zero
            }
            return await group.reduce(.zero, max)
        }
        rounds.append(worst)
    }
    return rounds.sorted()[2]
}

@Sendable func hog() {
    let end: ContinuousClock.Instant = .now + .milliseconds(300)
    while .now < end { if churn(1, 100_000) == 0 { exit(1) } }
}

@main enum Main {
    static func main() async {
        let arguments: [String] = CommandLine.arguments
        guard arguments.count == 3, arguments[2] == "2" else { exit(3) }
        let workloads: [String: @Sendable () async -> Duration] = [
            "stages": { await stages(2000, 100_000) }, "stages-fine": { await stages(100_000, 2000) },
            "skew": { await skew() }, "hog": { await lateness(hold: hog) },
            "blocked": { await lateness { usleep(300_000) } },
        ]
        guard let workload = workloads[arguments[1]] else { exit(3) }
        print(arguments[1], 2, await Task.detached(operation: workload).value / .milliseconds(1), "ms")
    }
}
