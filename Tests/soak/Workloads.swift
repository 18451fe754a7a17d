import CoCore
import Foundation
import TestSupport

/// Every message that was told is handled, and every reply goes to its own asker.
@Sendable func askAnActor(_ venues: Venues) throws {
    let (told, handled) = (Locked(0), Locked(0))
    let actor = co_actor(of: Parcel.self, reply: Parcel.self, on: venues.any, capacity: [0, 2, nil].randomElement()!) {
        for message in $0 {
            if message.value.number < 0 { handled.add(1) }
            if Int.random(in: 0..<16) == 0 { try co_delay(moment()) }
            message.complete(message.value)
        }
    }
    let clients = (0..<4).map { _ in
        co_launch(on: venues.any) {
            for number in 0..<30 {
                let question = Parcel(number)
                if let reply = try hurried({ try actor.ask(question) }) { require(reply === question, "wrong reply") }
                if try hurried({ try actor.tell(Parcel(-1)) }) != nil { told.add(1) }
            }
        }
    }
    try harassAndJoin(clients)
    actor.close()
    try actor.join()
    require(told.value == handled.value, "\(told.value) messages told, \(handled.value) handled")
}

@Sendable private func countLeaves(_ depth: Int, _ venues: Venues, _ inside: Locked<Int>) throws -> Int {
    inside.add(1)
    defer { inside.add(-1) }
    guard depth > 0 else { return try venues.other.await { 1 } }
    return try (0..<3).co_map(on: venues.any, limit: .random(in: 1...3)) { _ in
        try countLeaves(depth - 1, venues, inside)
    }.reduce(0, +)
}

/// Nested groups give the whole answer or none, and no member outlives its group.
@Sendable func growATree(_ venues: Venues) throws {
    let gardeners = (0..<3).map { _ in
        co_launch(on: venues.any) {
            let inside = Locked(0)
            defer { require(inside.value == 0, "\(inside.value) members outlived their group") }
            let leaves = try countLeaves(3, venues, inside)
            require(leaves == 27, "\(leaves) leaves of 27")
        }
    }
    try harassAndJoin(gardeners)
}

/// Values come in order, and a generator that is dropped midway releases what its stack holds.
@Sendable func pullFromGenerators(_ venues: Venues) throws {
    let count: @Sendable (Yield<Parcel>) throws -> Void = { yield in
        for number in 0... {
            if Int.random(in: 0..<8) == 0 { _ = try hurried { try co_delay(moment()) } }
            try yield(Parcel(number))
        }
    }
    let consumers = (0..<3).map { _ in
        co_launch(on: venues.any) {
            let parcels =
                Bool.random() ? co_sequence(Parcel.self, count) : co_sequence(Parcel.self, on: venues.other, count)
            for expected in 0..<Int.random(in: 0..<40) {
                let number = try parcels.next()?.number
                require(number == expected, "the generator gave \(number as Any) for \(expected)")
            }
        }
    }
    try harassAndJoin(consumers)
}

/// No permit is doubled, and none is lost to a deadline or a cancellation.
@Sendable func sharePermits(_ venues: Venues) throws {
    let (semaphore, holders) = (CoSemaphore(2), Locked(0))
    @Sendable func hold() throws {
        holders.add(1)
        defer { holders.add(-1) }
        require(holders.value <= 2, "three hold two permits")
        try co_pause()
    }
    try harassAndJoin(
        (0..<5).map { _ in
            co_launch(on: venues.any) { for _ in 0..<20 { _ = try hurried { try semaphore.withPermit(hold) } } }
        })
    try semaphore.withPermit { try semaphore.withPermit {} }
}

/// A promise that is awaited to the end has the right value, and every `finally` runs.
@Sendable func chainPromises(_ venues: Venues) throws {
    let (unfinished, scope) = (Chan<Void>(.unbounded), CoScope())
    let chains = Locked(0)
    let waiters = (0..<4).map { _ in
        co_launch(on: venues.any, in: scope) {
            for number in 0..<5 {
                let sources = [
                    co_async(on: venues.any) { Parcel(number) }, co_blocking { Parcel(number) },
                    co_task { Parcel(number) },
                ]
                let gathered = Bool.random() ? Promise.race(sources) : Promise.all(sources).then { $0[2] }
                let chain = gathered.finally { unfinished.trySend(()) }.then { $0.number + 1 }
                chains.add(1)
                if let value = try hurried(chain.await) { require(value == number + 1, "a chain gave \(value)") }
            }
        }
    }
    if Bool.random() { co_launch(on: venues.any) { scope.cancel() } }
    try harassAndJoin(waiters)
    _ = try unfinished.receive(count: chains.value)
}

/// A wait for a descriptor that deadlines keep interrupting misses no byte.
@Sendable func streamThroughAPipe(_ venues: Venues) throws {
    var ends: [Int32] = [0, 0]
    require(pipe(&ends) == 0, "no pipe: \(String(cString: strerror(errno)))")
    let (readEnd, writeEnd) = (ends[0], ends[1])
    defer { close(readEnd) }
    co_launch(on: venues.any) {
        defer { close(writeEnd) }
        for byte in UInt8(0)..<20 {
            try co_delay(moment())
            require(write(writeEnd, [byte], 1) == 1, "the write failed")
        }
    }
    var bytes: [UInt8] = []
    while true {
        if try hurried({ try co_wait(readable: readEnd) }) == nil {
            try venues.other.await { try co_wait(readable: readEnd) }
        }
        var byte: UInt8 = 0
        guard read(readEnd, &byte, 1) == 1 else { break }
        bytes.append(byte)
    }
    require(bytes == Array(0..<20), "the pipe gave \(bytes)")
}
