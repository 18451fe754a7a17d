import BenchKit
import CoCore
import Dispatch

/// The capacity of every buffered channel, as in the peers.
let capacity: Int = 128

private func echo(_ count: Int, _ input: Chan<Int>, _ output: Chan<Int>) throws {
    for _ in 0..<count { try output.send(input.receive()) }
}

private func produce(_ count: Int, _ output: Chan<Int>) throws {
    for value in 0..<count { try output.send(value) }
}

func consume(_ count: Int, _ input: Chan<Int>) throws -> Int {
    var sum: Int = 0
    for _ in 0..<count { sum += try input.receive() }
    return sum
}

private func roundTrips(_ count: Int, echoOn scheduler: (any CoroutineScheduler)?) throws -> Figure {
    try measure(count, "ns/roundtrip", expecting: sumBelow(count)) {
        let ping: Chan<Int> = Chan()
        let pong: Chan<Int> = Chan()
        co_launch(on: scheduler) { try echo(count, ping, pong) }
        var sum: Int = 0
        for value in 0..<count {
            try ping.send(value)
            sum += try pong.receive()
        }
        return sum
    }
}

@Sendable func pingpong(_ bench: Bench) throws -> Figure {
    try roundTrips(bench.size(1_000_000), echoOn: nil)
}

/// The echo is on a pool of its own, and so on another thread.
@Sendable func splitPingpong(_ bench: Bench) throws -> Figure {
    try roundTrips(bench.size(200_000), echoOn: CoPool(threads: 1))
}

@Sendable func queuePingpong(_ bench: Bench) throws -> Figure {
    try DispatchQueue(label: "both").await { try roundTrips(bench.size(1_000_000), echoOn: nil) }
}

/// What `queuePingpong` replaces: two serial queues that call each other back.
@Sendable func queueCallbacks(_ bench: Bench) throws -> Figure {
    let count: Int = bench.size(50_000)
    let here: DispatchQueue = DispatchQueue(label: "ping")
    let there: DispatchQueue = DispatchQueue(label: "pong")
    @Sendable func serve(_ value: Int, _ sum: Int, _ done: @escaping @Sendable (Int) -> Void) {
        guard value < count else { return done(sum) }
        there.async { here.async { serve(value + 1, sum + value, done) } }
    }
    return try measure(count, "ns/roundtrip", expecting: sumBelow(count)) {
        try co_callback { done in here.async { serve(0, 0, done) } }
    }
}

@Sendable func pipeline(_ bench: Bench) throws -> Figure {
    let count: Int = bench.size(5_000_000)
    return try measure(count, "ns/value", expecting: sumBelow(count)) {
        let values: Chan<Int> = Chan(capacity: capacity)
        co_launch { try produce(count, values) }
        return try consume(count, values)
    }
}

@Sendable func fanin(_ bench: Bench) throws -> Figure {
    let each: Int = bench.size(1_000_000)
    return try measure(4 * each, "ns/value", expecting: 4 * sumBelow(each)) {
        let values: Chan<Int> = Chan(capacity: capacity)
        let sums: Chan<Int> = Chan(capacity: 4)
        for _ in 0..<4 {
            co_launch { try produce(each, values) }
            co_launch { try sums.send(consume(each, values)) }
        }
        return try consume(4, sums)
    }
}

@Sendable func selectFour(_ bench: Bench) throws -> Figure {
    let each: Int = bench.size(500_000)
    return try measure(4 * each, "ns/value", expecting: 4 * sumBelow(each)) {
        let cases: [SelectCase<Int>] = (0..<4).map { _ in
            let input: Chan<Int> = Chan(capacity: capacity)
            co_launch { try produce(each, input) }
            return input.onReceive { $0 ?? 0 }
        }
        var sum: Int = 0
        for _ in 0..<4 * each { sum += try co_select(cases) }
        return sum
    }
}

@Sendable func ask(_ bench: Bench) throws -> Figure {
    let count: Int = bench.size(1_000_000)
    return try measure(count, "ns/call", expecting: sumBelow(count)) {
        let adder: CoActor<Int, Int> = co_actor(of: Int.self, reply: Int.self, capacity: capacity) { mailbox in
            var state: Int = 0
            for message in mailbox {
                state += message.value
                message.complete(state)
            }
        }
        var total: Int = 0
        for value in 0..<count { total = try adder.ask(value) }
        return total
    }
}

@Sendable func timeout(_ bench: Bench) throws -> Figure {
    let count: Int = bench.size(1_000_000)
    return try measure(count, "ns/op", expecting: sumBelow(count)) {
        let requests: Chan<Int> = Chan(capacity: 1)
        let replies: Chan<Int> = Chan(capacity: 1)
        co_launch { try echo(count, requests, replies) }
        var sum: Int = 0
        for value in 0..<count {
            try requests.send(value)
            sum += try co_timeout(.seconds(10)) { try replies.receive() }
        }
        return sum
    }
}
