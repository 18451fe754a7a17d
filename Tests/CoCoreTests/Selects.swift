import CoCore
import TestSupport
import Testing

extension Contract {
    @Suite struct Selects {
        @Test func exactlyOneReadyCaseHappens() async {
            await everywhere {
                let (a, b, room) = (channel(holding: [1]), channel(holding: [2]), Chan<Int>(capacity: 1))
                let chosen = try co_select(a.onReceive { $0 }, b.onReceive { $0 }, room.onSend(3) { 3 })
                checkEqual(
                    [a.count, b.count, room.count], [chosen == 1 ? 0 : 1, chosen == 2 ? 0 : 1, chosen == 3 ? 1 : 0])
            }
        }

        @Test func waitingSelectWithdrawsFromTheCasesThatLost() async {
            await withEachWaiter { waiter in
                let (a, b, c) = (Chan<Int>(), Chan<Int>(), Chan<Int>())
                let select = begin { try co_select(a.onReceive { $0 }, b.onReceive { $0 }, c.onSend(3) { 3 }) }
                let behind = waiter.receive(from: a)
                check(b.trySend(2))
                check(a.trySend(1) && !a.trySend(-1) && c.tryReceive() == nil)
                checkEqual([try behind.finish(), try select.finish()], [1, 2])
            }
        }

        @Test func choiceAmongReadyCasesIsFair() async {
            await everywhere {
                let cases = (0..<3).map { index in Chan<Int>(.latest).onSend(0) { index } }
                let idle = (0..<5).map { _ in Chan<Int>().onReceive { _ in 0 } }
                var wins = [0, 0, 0]
                for _ in 0..<900 { wins[try co_select(idle + cases)] += 1 }
                // Seven standard deviations below an even share.
                check(wins.allSatisfy { $0 > 200 }, "the cases won \(wins) times")
            }
        }

        @Test func otherwiseHappensOnlyWhenNothingIsReady() async {
            await everywhere {
                let stocked = channel(holding: Array(0..<20))
                let cases: [SelectCase<Int?>] = [.otherwise { -1 }, stocked.onReceive { $0 }]
                checkEqual(try (0...20).map { _ in try co_select(cases) }, Array(0..<20) + [-1])
            }
        }

        @Test func reusedSendSendsAgain() async {
            await everywhere {
                let channel = Chan<[Int]>()
                let receiver = co_async { try channel.receive(count: 3) }
                let cases = [channel.onSend([1, 2]) {}]
                for _ in 0..<3 { try co_select(cases) }
                checkEqual(try receiver.await(), [[1, 2], [1, 2], [1, 2]])
            }
        }

        @Test func losingDoesNotCancelAPromise() async {
            await everywhere {
                let promise = Promise<Int>()
                checkEqual(try co_select(promise.onResult { try $0.get() }, .after(soon) { -1 }), -1)
                let select = begin { try co_select(promise.onResult { try $0.get() }, .after(never) { -1 }) }
                promise.fulfill(1)
                checkEqual(try select.finish(), 1)
            }
        }

        @Test func afterCountsFromEachSelectAndTheEarliestWins() async {
            await inVirtualTime {
                let cases: [SelectCase<Int>] = [.after(.seconds(5)) { 5 }, .after(.seconds(2)) { 2 }]
                try co_delay(.seconds(10))
                for _ in 0..<2 { checkEqual(try elapsed { checkEqual(try co_select(cases), 2) }, .seconds(2)) }
            }
        }

        @Test func closedChannelIsReady() async {
            await everywhere {
                let (receiving, sending) = (Chan<Int>(), Chan<Int>())
                let receiver = begin { try co_select(receiving.onReceive { $0 }) }
                let sender = begin { try co_select(sending.onSend(1) {}) }
                receiving.close()
                sending.close()
                checkEqual(try receiver.finish(), nil)
                checkThrows(CoError.closed) { try sender.finish() }
                checkEqual(try co_select(receiving.onReceive { $0 }, .otherwise { -1 }), nil)
                checkThrows(CoError.closed) { try co_select(sending.onSend(1) {}, .otherwise {}) }
            }
        }

        @Test func emptySelectIsMisuse() async {
            await everywhere { checkThrows(CoError.misuse) { try co_select([SelectCase<Int>]()) } }
        }

        @Test func selectMeetsAnotherSelectButNeverItself() async {
            await everywhere {
                let channel = Chan<Int>()
                let both: @Sendable () throws -> String = {
                    try co_select(
                        channel.onSend(1) { "sent" }, channel.onReceive { _ in "received" },
                        channel.onReceive { _ in "received" })
                }
                let first = begin(both)
                try letOthersRun()
                check(first.isWaiting)
                checkEqual([try both(), try first.finish()].sorted(), ["received", "sent"])
            }
        }

        @Test func chosenCaseMaySuspendAndThrow() async {
            await everywhere {
                let stocked = channel(holding: [1])
                let resend = stocked.onReceive { element in
                    try co_delay(soon)
                    try stocked.send((element ?? 0) + 1)
                    throw Boom()
                }
                checkThrows(Boom()) { try co_select(resend) }
                checkEqual(drain(stocked), [2])
            }
        }

        @Test func wideSelectFindsItsOneReadyCase() async {
            await everywhere {
                let channels = (0..<500).map { _ in Chan<Int>() }
                let select = begin { try co_select(channels.map { $0.onReceive { $0 } }) }
                try channels[377].send(377)
                checkEqual(try select.finish(), 377)
            }
        }

        @Test func descriptorCasesAreChosenWhenReadyAndLeaveNothingBehind() async {
            await inRealTime {
                try withSocketPair { near, far in
                    let box = Chan<Int>()
                    fill(near)
                    @Sendable func choose() throws -> String {
                        try co_select(
                            .readable(near) { "read" }, .writable(near) { "write" }, box.onReceive { _ in "box" })
                    }
                    let causes: [(String, () throws -> Void)] = [
                        ("box", { try box.send(1) }), ("read", { writeByte(to: far) }), ("box", { try box.send(1) }),
                        ("write", { empty(far) }),
                    ]
                    for (expected, cause) in causes {
                        let attempt = begin(choose)
                        check(attempt.isWaiting)
                        try cause()
                        checkEqual(try attempt.finish(), expected)
                        empty(near)
                    }
                    checkEqual(try co_select(.readable(near) { 1 }, .after(soon) { 2 }), 2)
                }
                for closed: Int32 in [-1, .max] {
                    checkThrows(CoError.misuse) { try co_select(.readable(closed) {}, .after(never) {}) }
                }
            }
        }

        @Test func actorMaySelectOnItsMailbox() async {
            await everywhere {
                let bonuses = Chan<Int>()
                let actor = co_actor(of: Int.self, reply: Int.self) { mailbox in
                    var (total, isOpen) = (0, true)
                    while isOpen {
                        try co_select(
                            bonuses.onReceive { total += $0 ?? 0 },
                            mailbox.onReceive { message in
                                isOpen = message != nil
                                if let message, message.value > 0 { message.complete(total + message.value) }
                            })
                    }
                }
                checkEqual(try actor.ask(1), 1)
                try bonuses.send(10)
                checkEqual(try actor.send(2).await(), 12)
                checkThrows(CoError.abandoned) { try actor.ask(0) }
                actor.close()
                try actor.termination.await()
            }
        }
    }
}
