import AllocationCounter
import CoCore

/// Prints how many blocks 1,000 warm steps asked for. Both sides of each step run on this thread.
private func count(_ name: String, _ step: () throws -> Void) rethrows {
    for _ in 0..<1000 { try step() }
    let before = allocation_count()
    for _ in 0..<1000 { try step() }
    let blocks = allocation_count() - before
    say("\(name) \(blocks)")
}

private final class Block {}

private func countEachStep() throws {
    let kept = Chan<Block>(.latest)
    try count("control") { try kept.send(Block()) }

    let (ping, pong, buffered) = (Chan<Int>(), Chan<Int>(), Chan<Int>(capacity: 4))
    co_launch { for number in ping { try pong.send(number) } }
    defer { ping.close() }
    try count("rendezvous") {
        try ping.send(1)
        _ = try pong.receive()
    }
    try count("buffered") {
        try buffered.send(1)
        _ = try buffered.receive()
    }
    try count("deadline") {
        try co_timeout(.seconds(1000)) {
            try ping.send(1)
            _ = try pong.receive()
        }
    }

    let cases = [buffered, pong].map { channel in channel.onReceive { $0 } }
    try count("select") {
        try buffered.send(1)
        _ = try co_select(cases)
        try ping.send(1)
        _ = try co_select(cases)
    }
    try co_group { group in
        try count("launch") {
            try group.launch {}
            try co_pause()
        }
    }

    let typed = co_sequence(Int.self) { yield in while true { try yield(1) } }
    try count("yield") { _ = try typed.next() }
    let untyped = co_sequence(Int.self) { while true { try yield(1) } }
    try count("free-yield") { _ = try untyped.next() }

    let actor = co_actor(of: Int.self, reply: Int.self) { mailbox in
        for message in mailbox { message.complete(message.value) }
    }
    try count("ask") { _ = try actor.ask(1) }

    let mutex = CoMutex()
    try count("mutex") { try mutex.withLock {} }
    let news = CoBroadcast<Int>(replay: 1)
    let subscription = news.subscribe(capacity: 4)
    try count("broadcast") {
        try news.send(1)
        _ = try subscription.receive()
    }
}

func countAllocations() throws {
    try co_run { try countEachStep() }
    try co_run { try co_async(on: CoPool(threads: 1)) { try countEachStep() }.await() }
}
