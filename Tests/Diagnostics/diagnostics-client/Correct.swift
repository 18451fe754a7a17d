import CoCore
import Dispatch

/// Plain memory. Each use below is ordered by the library alone, which a sanitizer must see.
private final class Plain: @unchecked Sendable {
    var count = 0
}

private struct Inline: CoroutineScheduler {
    func scheduleTask(_ task: @escaping @Sendable () -> Void) { task() }
}

private typealias Use = (Plain, any CoroutineScheduler) throws -> Void

/// Enough for a lock to become biased to one thread, and for another to take it back.
private let turns = 600

private func throughAChannel(_ plain: Plain, _ other: any CoroutineScheduler) throws {
    let (there, back) = (Chan<Plain>(), Chan<Plain>(capacity: 1))
    co_launch(on: other) {
        for each in there {
            each.count += 1
            try back.send(each)
        }
    }
    for _ in 0..<turns {
        try back.send(plain)
        _ = try back.receive()
    }
    for _ in 0..<turns {
        try there.send(plain)
        try co_select(back.onReceive { $0?.count += 1 }, .after(.seconds(60)) {})
    }
    there.close()
}

private func throughAnActor(_ plain: Plain, _ other: any CoroutineScheduler) throws {
    let actor = co_actor(of: Int.self, on: other) { mailbox in
        for message in mailbox {
            plain.count += message.value
            message.complete(())
        }
    }
    for _ in 0..<turns {
        try actor.ask(1)
        plain.count += 1
    }
}

private func underAPermit(_ plain: Plain, _ other: any CoroutineScheduler) throws {
    let semaphore = CoSemaphore(1)
    _ = try (0..<4).co_map(on: other) { _ in
        for _ in 0..<50 {
            try semaphore.withPermit {
                try co_pause()
                plain.count += 1
            }
        }
    }
}

private func afterEachKindOfEnd(_ plain: Plain, _ other: any CoroutineScheduler) throws {
    try co_launch(on: other) { plain.count += 1 }.join()
    try co_async(on: other) { plain.count += 1 }.then { plain.count += 1 }.await()
    try other.await { plain.count += 1 }
    try co_blocking { plain.count += 1 }.await()
    try co_task { plain.count += 1 }.await()
    let sleeper = co_launch(on: other) {
        defer { plain.count += 1 }
        try co_timeout(.seconds(60)) { try co_delay(60) }
    }
    try co_delay(.milliseconds(1))
    try sleeper.cancelAndJoin()
}

private func fromAGenerator(_ plain: Plain, _ other: any CoroutineScheduler) throws {
    let steps = co_sequence(Int.self, on: other) { yield in
        while true {
            plain.count += 1
            try yield(0)
        }
    }
    for _ in steps.prefix(20) { plain.count += 1 }
}

func shareCorrectly() throws {
    let schedulers: [any CoroutineScheduler] = [
        CoPool(threads: 2), DispatchQueue(label: "serial"), DispatchQueue.global(), DispatchQueue.main, Inline(),
    ]
    let uses: [Use] = [throughAChannel, throughAnActor, underAPermit, afterEachKindOfEnd, fromAGenerator]
    let plain = Plain()
    for scheduler in schedulers {
        for use in uses {
            try co_run { try use(plain, scheduler) }
            plain.count += 1
        }
    }

    // What only a parked coroutine's stack points to is no leak when the program exits.
    try co_run {
        try co_callback { parked in
            co_launch(on: CoPool.shared, in: .global) {
                let held = UnsafeMutablePointer<Int>.allocate(capacity: 100)
                defer { held.deallocate() }
                parked()
                try co_delay(.infinity)
            }
        }
    }
    print("done")
}
