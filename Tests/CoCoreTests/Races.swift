import CoCore
import Dispatch
import TestSupport
import Testing

private typealias Line = Chan<Ledger.Token>

private let schedulers: [any CoroutineScheduler] = [
    CoPool.shared, DispatchQueue.global(), DispatchQueue(label: "racing"), InlineScheduler(),
]

/// Repeats `step` under tiny deadlines until it is cancelled or a channel closes.
private func hammer(seed: Int, _ step: (inout SeededGenerator) throws -> Void) throws {
    var random = SeededGenerator(seed: UInt64(seed))
    // An inline scheduler would otherwise keep the launcher's thread.
    try co_delay(.microseconds(1))
    while true {
        do {
            try co_timeout(random.below(3) == 0 ? .microseconds(random.below(60)) : never) { try step(&random) }
        } catch CoError.timedOut {
        } catch CoError.closed {
            return
        }
    }
}

private func produce(_ lines: [Line], _ ledger: Ledger, _ random: inout SeededGenerator) throws {
    let line = lines[random.below(2)]
    switch random.below(4) {
    case 0: ledger.offer { line.trySend($0) }
    case 1: try ledger.offer { token in try co_select(lines.map { $0.onSend(token) { true } }) }
    default:
        try ledger.offer {
            try line.send($0)
            return true
        }
    }
}

private func consume(_ lines: [Line], _ ledger: Ledger, _ random: inout SeededGenerator) throws {
    let line = lines[random.below(2)]
    switch random.below(5) {
    case 0: ledger.receive(line.tryReceive())
    case 1: ledger.receive(try co_select(lines.map { $0.onReceive { $0 } } + [.after(.microseconds(20)) { nil }]))
    case 2: for token in try line.receive(count: 2) { ledger.receive(token) }
    default: ledger.receive(try line.receive())
    }
}

private func taskPair(on line: Line, _ ledger: Ledger) -> [Task<Void, any Error>] {
    let sender = Task<Void, any Error> {
        while true {
            let token = ledger.makeToken()
            try await line.sendAsync(token)
            ledger.markSent(token)
            await Task.yield()
        }
    }
    let receiver = Task {
        for try await token in line.values {
            ledger.receive(token)
            await Task.yield()
        }
    }
    return [sender, receiver]
}

/// Runs the closures at once on different threads.
private func collide(_ sides: @Sendable () -> Void...) {
    DispatchQueue.concurrentPerform(iterations: sides.count) { sides[$0]() }
}

extension Contract {
    /// Real threads, since a shuffled order on one thread cannot find a fault in memory ordering.
    @Suite struct Races {
        @Test func everyElementIsReceivedOnceOrReleasedOnce() async {
            await inRealTime {
                for round in 0..<6 {
                    let (ledger, drops) = (Ledger(), round == 5)
                    let lines = [Line(), Line(capacity: 1 + round)]
                    let launchPair: (Int) -> [Coroutine] = { seed in
                        let scheduler = seed % 5 == 4 ? nil : schedulers[seed % 5]
                        return [produce, consume].map {
                            (step: @escaping @Sendable ([Line], Ledger, inout SeededGenerator) throws -> Void) in
                            co_launch(on: scheduler) { try hammer(seed: seed) { try step(lines, ledger, &$0) } }
                        }
                    }
                    var coroutines = (0..<3).flatMap { launchPair(round * 100 + $0) }
                    var tasks = lines.flatMap { taskPair(on: $0, ledger) }
                    for turn in 0..<5 {
                        try waitUntil { ledger.receipts.value > 30 * turn }
                        for victim in coroutines[(2 * turn)...].prefix(2) { victim.cancel() }
                        for victim in tasks[(2 * turn)...].prefix(2) { victim.cancel() }
                        coroutines += launchPair(round * 100 + 3 + turn)
                        tasks += taskPair(on: lines[turn % 2], ledger)
                    }
                    for line in lines { if drops { line.cancel() } else { line.close() } }
                    for coroutine in coroutines { try coroutine.cancelAndJoin() }
                    for task in tasks { try co_task { _ = await task.result }.await() }
                    for token in lines.flatMap(drain) { ledger.receive(token) }
                    try ledger.audit(mayDrop: drops)
                }
            }
        }

        @Test func sendAndCancelRaceForOneReceiver() async {
            await withEachWaiter { waiter in
                for _ in 0..<200 {
                    let (channel, taken) = (Chan<Int>(), Locked(false))
                    let receiver = waiter.receive(from: channel)
                    collide({ taken.set(channel.trySend(1)) }, receiver.cancel)
                    checkEqual(try? receiver.finish(), taken.value ? 1 : nil)
                }
            }
        }

        @Test func twoSendersRaceForOneSelect() async {
            await inRealTime {
                for _ in 0..<500 {
                    let (a, b, taken) = (Chan<Int>(), Chan<Int>(), Locked<[Int?]>([]))
                    let select = begin { try co_select(a.onReceive { $0 }, b.onReceive { $0 }) }
                    collide({ if a.trySend(1) { taken.append(1) } }, { if b.trySend(2) { taken.append(2) } })
                    checkEqual(taken.value, [try select.finish()])
                }
            }
        }

        @Test func wakeThatRacesWithParkingIsNeverLost() async {
            await inRealTime {
                for scheduler in schedulers {
                    let (ping, pong) = (Chan<Int>(), Chan<Int>())
                    co_launch(on: scheduler) { for number in ping { try pong.send(number + 1) } }
                    var number = 0
                    for _ in 0..<500 {
                        try ping.send(number)
                        number = try pong.receive()
                    }
                    ping.close()
                    checkEqual(number, 500)
                }
            }
        }

        @Test func racingSettlersAgreeOnOneResult() async {
            await withEachWaiter { waiter in
                for _ in 0..<100 {
                    let (promise, finals, cancels) = (Promise<Int>(), Locked(0), Locked(0))
                    let attempt = waiter.wait(for: promise)
                    collide(
                        { promise.fulfill(1) }, { promise.cancel() }, { promise.fulfill(2) },
                        { promise.finally { finals.add(1) }.onCancel { cancels.add(1) } })
                    checkEqual(try? attempt.finish(), try? promise.result?.get())
                    checkEqual([finals.value, cancels.value], [1, promise.wasCancelled ? 1 : 0])
                }
            }
        }

        @Test func observerThatComesAndGoesNeverCancelsAnAwaitedPromise() async {
            await outside {
                for _ in 0..<2000 {
                    let source = Promise<Int>()
                    let (awaited, observer) = (source.then { $0 }, source.catch { _ in })
                    collide({ observer.then { _ in } }, { observer.cancel() })
                    source.fulfill(1)
                    checkEqual(try awaited.await(), 1)
                }
            }
        }

        @Test func cancellationReachesChildrenThatAreBeingLaunchedOrAdopted() async {
            @Sendable func branch(_ depth: Int, _ started: Locked<Int>) throws {
                started.add(1)
                guard depth > 0 else { return try waitForever() }
                for side in 0..<2 { co_launch(on: schedulers[(depth + side) % 4]) { try branch(depth - 1, started) } }
            }
            // A descendant that missed the cancellation would keep the enclosing `co_run` from returning.
            await on([.run, .pool]) {
                for round in 0..<60 {
                    let started = Locked(0)
                    let root = co_launch(on: CoPool.shared) {
                        try branch(4, started)
                        try waitForever()
                    }
                    while started.value <= round % 30 { try co_pause() }
                    try root.cancelAndJoin()
                }
            }
        }

        @Test func everyMessageIsSettledWhenAnActorEndsUnderLoad() async {
            await inRealTime {
                for round in 0..<10 {
                    let (handled, answered) = (Locked(0), Locked(0))
                    let actor = co_actor(of: Int.self, reply: Int.self, capacity: round % 3 + 1) { mailbox in
                        for message in mailbox {
                            handled.add(1)
                            message.complete(-message.value)
                        }
                    }
                    let clients = schedulers.enumerated().map { index, scheduler in
                        co_launch(on: scheduler) {
                            try co_delay(.microseconds(1))
                            for number in 0... {
                                do {
                                    checkEqual(
                                        index % 2 == 0 ? try actor.ask(number) : try actor.send(number).await(), -number
                                    )
                                    answered.add(1)
                                } catch CoError.full {
                                    // Not a pause: on the inline scheduler this client may be on the actor's thread.
                                    try co_delay(.microseconds(1))
                                } catch CoError.closed {
                                    return
                                }
                            }
                        }
                    }
                    try waitUntil { handled.value > 20 }
                    if round % 2 == 0 { actor.close() } else { actor.cancel() }
                    for client in clients { try client.join() }
                    checkEqual(answered.value, handled.value)
                }
            }
        }

        @Test func noPermitIsLostOrDoubledUnderDeadlines() async {
            await inRealTime {
                let (semaphore, inside, entries) = (CoSemaphore(2), Locked(0), Locked(0))
                let workers = (0..<8).map { seed in
                    co_launch(on: schedulers[seed % 4]) {
                        try hammer(seed: seed) { _ in
                            try semaphore.withPermit {
                                defer { inside.add(-1) }
                                check(inside.add(1) <= 2)
                                entries.add(1)
                                try co_pause()
                            }
                        }
                    }
                }
                try waitUntil { entries.value > 1000 }
                for worker in workers { worker.cancel() }
                for worker in workers { try worker.join() }
                try semaphore.withPermit {
                    try semaphore.withPermit {
                        _ = checkThrows(CoError.timedOut) { try co_timeout(soon) { try semaphore.withPermit {} } }
                    }
                }
            }
        }

        @Test func memberAddedWhileAScopeIsCancelledIsCancelled() async {
            await outside {
                for _ in 0..<1000 {
                    let (scope, promise) = (CoScope(), Promise<Int>())
                    collide({ scope.add(promise) }, { scope.cancel() })
                    check(promise.wasCancelled)
                }
            }
        }
    }
}
