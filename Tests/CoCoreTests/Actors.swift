import CoCore
import Dispatch
import TestSupport
import Testing

/// An actor that doubles numbers, and takes none from its mailbox until `gate` opens.
private func doubler(after gate: Promise<Int> = fulfilled(0), capacity: Int? = nil) -> CoActor<Int, Int> {
    co_actor(of: Int.self, reply: Int.self, capacity: capacity) { mailbox in
        _ = try gate.await()
        for message in mailbox { message.complete(message.value * 2) }
    }
}

extension Contract {
    @Suite struct Actors {
        @Test func oneMessageAtATimeAndInOrderEvenWhenTheBodySuspends() async {
            await everywhere {
                let log = Locked<[Int]>([])
                let actor = co_actor(of: Int.self) { mailbox in
                    for message in mailbox {
                        log.append(message.value)
                        try co_pause()
                        log.append(message.value)
                        message.complete(())
                    }
                }
                for value in 0..<30 {
                    if value % 2 == 0 { actor.send(value) } else { try actor.tell(value) }
                }
                try actor.ask(30)
                checkEqual(log.value, (0...30).flatMap { [$0, $0] })
            }
        }

        @Test func firstReplyOrFailureReachesTheAsker() async {
            await withEachWaiter { waiter in
                let actor = co_actor(of: Int.self, reply: Int.self) { mailbox in
                    while let message = try? mailbox.receive() {
                        if message.value < 0 { message.fail(Boom()) }
                        message.complete(message.value)
                        message.complete(0)
                    }
                }
                checkEqual([try actor.ask(1), try waiter.wait(for: actor.send(2)).finish()], [1, 2])
                checkThrows(Boom()) { try actor.ask(-1) }
                checkThrows(Boom()) { try waiter.wait(for: actor.send(-1)).finish() }
            }
        }

        @Test func sendWorksOutsideACoroutine() async {
            await outside {
                let actor = doubler()
                let replies = (0..<100).map { actor.send($0) }
                checkEqual(try co_run { try Promise.all(replies).await() }, (0..<100).map { $0 * 2 })
            }
        }

        @Test func fullMailboxRefusesSendAndMakesTellAndAskWait() async {
            await everywhere {
                let gate = Promise<Int>()
                let actor = doubler(after: gate, capacity: 1)
                let accepted = actor.send(1)
                checkThrows(CoError.full) { try actor.send(2).await() }
                let (teller, asker) = (begin { try actor.tell(3) }, begin { try actor.ask(4) })
                try letOthersRun()
                check(teller.isWaiting && asker.isWaiting)
                gate.fulfill(0)
                try teller.finish()
                checkEqual([try accepted.await(), try asker.finish()], [2, 8])
            }
        }

        @Test func tellThatThrowsDeliveredNothing() async {
            await everywhere {
                let (gate, seen) = (Promise<Void>(), Locked<[Int]>([]))
                let actor = co_actor(of: Int.self, capacity: 1) { mailbox in
                    try gate.await()
                    for message in mailbox { seen.append(message.value) }
                }
                try actor.tell(1)
                checkThrows(CoError.timedOut) { try co_timeout(soon) { try actor.tell(2) } }
                let blocked = begin { try actor.tell(3) }
                actor.close()
                checkThrows(CoError.closed) { try blocked.finish() }
                gate.fulfill(())
                try actor.join()
                checkEqual(seen.value, [1])
            }
        }

        @Test func mailboxHoldsTheMessageInHandUntilTheNextIsAskedFor() async {
            await everywhere {
                let (taken, gate) = (Promise<Void>(), Promise<Void>())
                let actor = co_actor(of: Int.self, reply: Int.self) { mailbox in
                    _ = try mailbox.receive()
                    taken.fulfill(())
                    try gate.await()
                    _ = try? mailbox.receive()
                }
                let reply = actor.send(1)
                try taken.await()
                check(reply.isPending)
                gate.fulfill(())
                checkThrows(CoError.abandoned) { try reply.await() }
                check(!actor.isFinished)
            }
        }

        @Test func bodyMayKeepAMessageAndAnswerLater() async {
            await everywhere {
                let actor = co_actor(of: Int.self, reply: Int.self) { mailbox in
                    let (first, second) = (try mailbox.receive(), try mailbox.receive())
                    second.complete(first.value)
                    co_launch(on: DispatchQueue.global()) { first.complete(second.value) }
                    for _ in mailbox {}
                }
                let first = begin { try actor.ask(1) }
                checkEqual([try actor.ask(2), try first.finish()], [1, 2])
            }
        }

        @Test func lateReplyToACancelledAskReachesNobodyElse() async {
            await everywhere {
                let gate = Promise<Int>()
                let actor = doubler(after: gate)
                checkThrows(CoError.timedOut) { try co_timeout(soon) { try actor.ask(1) } }
                co_launch { gate.fulfill(0) }
                checkEqual(try actor.ask(2), 4)
            }
        }

        @Test func closeLetsTheMailboxDrainAndRefusesMore() async {
            await everywhere {
                let gate = Promise<Int>()
                let actor = doubler(after: gate)
                let replies = [actor.send(1), actor.send(2)]
                actor.close()
                checkThrows(CoError.closed) { try actor.send(3).await() }
                checkThrows(CoError.closed) { try actor.tell(3) }
                checkThrows(CoError.closed) { try actor.ask(3) }
                check(!actor.isFinished)
                gate.fulfill(0)
                try actor.join()
                check(actor.isFinished)
                checkEqual(try replies.map { try $0.await() }, [2, 4])
            }
        }

        @Test func releasingTheLastReferenceLetsTheLoopEnd() async {
            await everywhere {
                let handled = Promise<[Int]>()
                try co_actor(of: Int.self) { mailbox in handled.fulfill(mailbox.map(\.value)) }.tell(1)
                checkEqual(try handled.await(), [1])
            }
        }

        @Test func throwingFailsTheMessageIsReportedAndRestarts() async {
            await everywhere {
                let (starts, gate) = (Locked(0), Promise<Void>())
                let actor = co_actor(of: Int.self, reply: Int.self, name: "fragile", restarts: 2) { mailbox in
                    let start = starts.add(1)
                    try gate.await()
                    for message in mailbox {
                        if message.value < 0 { throw Boom(id: start) }
                        message.complete(start)
                    }
                }
                let replies = [0, -1, 0, -1, 0, -1, 0].map { actor.send($0) }
                gate.fulfill(())
                for start in 1...3 {
                    UnhandledErrors.expect(Boom(id: start), from: "fragile")
                    checkEqual(try replies[2 * start - 2].await(), start)
                    checkThrows(Boom(id: start)) { try replies[2 * start - 1].await() }
                }
                checkThrows(CoError.closed) { try replies[6].await() }
                try actor.join()
                checkEqual(starts.value, 3)
            }
        }

        @Test func returningOrBeingCancelledEndsItForGood() async {
            await everywhere {
                for isCancelled in [false, true] {
                    let (starts, gate) = (Chan<Int>(.unbounded), Promise<Void>())
                    let actor = co_actor(of: Int.self, reply: Int.self, restarts: 5) { _ in
                        starts.trySend(1)
                        try gate.await()
                    }
                    let (sent, asked) = (actor.send(1), begin { try actor.ask(2) })
                    _ = try starts.receive()
                    if isCancelled { actor.cancel() } else { gate.fulfill(()) }
                    try actor.join()
                    checkThrows(CoError.closed) { try sent.await() }
                    checkThrows(CoError.closed) { try asked.finish() }
                    checkThrows(CoError.closed) { try actor.ask(3) }
                    checkEqual(starts.count, 0)
                }
            }
        }

        @Test func replyOfAnySizeOrAnErrorReachesItsAsker() async {
            @Sendable func echo<Value: Sendable>(_ value: Value) throws -> Value {
                let actor = co_actor(of: Bool.self, reply: Value.self) { mailbox in
                    for message in mailbox { message.value ? message.complete(value) : message.fail(Boom(id: 7)) }
                }
                checkThrows(Boom(id: 7)) { try actor.ask(false) }
                return try actor.ask(true)
            }
            await everywhere {
                try echo(())
                checkEqual(try echo(UInt8(200)), 200)
                checkEqual(try echo(String(repeating: "long", count: 10)).count, 40)
                checkEqual(try echo(SIMD8<Double>(repeating: 2)).sum(), 16)
                check(isSame(try echo(Boom(id: 1) as any Error), Boom(id: 1)))
            }
        }

        @Test func restartFirstEndsWhatTheLastBodyLaunched() async {
            await everywhere {
                let helpers = Locked(0)
                let actor = co_actor(of: Bool.self, reply: Int.self, restarts: 2) { mailbox in
                    let others = helpers.value
                    let helper = co_launch_now {
                        helpers.add(1)
                        defer { co_shield { _ = (try? co_delay(soon), helpers.add(-1)) } }
                        try waitForever()
                    }
                    for message in mailbox {
                        if message.value { throw Boom() }
                        message.complete(others)
                    }
                    helper.cancel()
                }
                for _ in 0..<2 {
                    UnhandledErrors.expect(Boom())
                    checkThrows(Boom()) { try actor.ask(true) }
                    checkEqual(try actor.ask(false), 0)
                }
            }
        }

        @Test func terminationSaysHowItEndedAndOutlivesAWaiterThatGivesUp() async {
            await everywhere {
                let actors = (0..<3).map { _ in co_actor(of: Int.self) { for _ in $0 { throw Boom() } } }
                for actor in actors { checkThrows(CoError.timedOut) { try co_timeout(soon, actor.termination.await) } }
                UnhandledErrors.expect(Boom())
                actors[0].close()
                actors[1].cancel()
                try actors[2].tell(1)
                try actors[0].termination.await()
                checkCancelled { try actors[1].termination.await() }
                checkThrows(Boom()) { try actors[2].termination.await() }
                check(actors.allSatisfy(\.isFinished))

                let ended = doubler()
                ended.close()
                try ended.join()
                check(ended.termination.isFulfilled)
            }
        }

        @Test func askOfOneselfIsRefusedAndSendsNothing() async {
            await everywhere {
                let (itself, handled) = (Promise<CoActor<Int, Void>>(), Locked(0))
                let actor = co_actor(of: Int.self, name: "loner") { mailbox in
                    for message in mailbox {
                        handled.add(1)
                        do { message.complete(try itself.await().ask(0)) } catch { message.fail(error) }
                    }
                }
                itself.fulfill(actor)
                checkContains(checkThrows(CoError.deadlock) { try actor.ask(0) }, "loner", "asks")
                actor.close()
                try actor.join()
                checkEqual(handled.value, 1)
            }
        }

        @Test func actorThatHasSetAMessageAsideMayWaitForItsAsker() async {
            await inVirtualTime {
                let (kept, asker) = (Chan<Message<Int, Int>>(.unbounded), Promise<Coroutine>())
                let actor = co_actor(of: Int.self, reply: Int.self) { mailbox in
                    try kept.send(mailbox.receive())
                    let second = try mailbox.receive()
                    try asker.await().join()
                    second.complete(2)
                }
                asker.fulfill(co_launch_now { checkEqual(try actor.ask(0), 1) })
                let second = actor.send(0)
                try co_delay(soon)
                try kept.receive().complete(1)
                checkEqual(try second.await(), 2)
            }
        }

        @Test func everyMessageAndAnswerIsReleasedOnceWhenAsksRaceWithDeadlines() async {
            await on([.pool, .globalQueue, .simulation]) {
                let ledger = Ledger()
                let actor = co_actor(of: Ledger.Token.self, reply: Ledger.Token.self, capacity: 2) { mailbox in
                    for message in mailbox {
                        if message.value.id % 3 == 0 { try co_delay(.microseconds(20)) }
                        message.complete(message.value)
                    }
                }
                _ = try (0..<6).co_map { _ in
                    for round in 0..<200 {
                        let token = ledger.makeToken()
                        let answer = try? co_timeout(.microseconds(round % 9 * 25)) { try actor.ask(token) }
                        check(answer == nil || answer === token, "it got another's answer")
                    }
                }
                actor.close()
                try ledger.audit(mayDrop: true)
            }
        }

        @Test func actorCancelledBeforeItStartsStillSettlesItsMessages() async {
            await on([.run, .serialQueue]) {
                let actor = doubler()
                let reply = actor.send(1)
                actor.cancel()
                checkThrows(CoError.closed) { try reply.await() }
            }
        }
    }
}
