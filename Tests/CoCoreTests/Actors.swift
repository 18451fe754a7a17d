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
