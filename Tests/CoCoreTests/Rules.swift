import CoCore
import Dispatch
import TestSupport
import Testing

/// One of each suspending call, set up so that none of them has to wait.
private func callsThatNeedNotWait() -> [(name: String, call: Body)] {
    let stocked = channel(holding: Array(0..<10))
    let settled = fulfilled(1)
    return [
        ("send", { try stocked.send(1) }),
        ("receive", { _ = try stocked.receive() }),
        ("receive(count:)", { _ = try stocked.receive(count: 2) }),
        ("co_await(channel)", { _ = try co_await(stocked) }),
        ("co_select", { try co_select(stocked.onReceive { _ in }) }),
        ("co_select otherwise", { try co_select(.otherwise {}) }),
        ("receiveAll", { _ = try stocked.receiveAll() }),
        ("await", { _ = try settled.await() }),
        ("co_await(a, b)", { _ = try co_await(settled, settled) }),
        ("co_batch_await", { _ = try co_batch_await([settled]) }),
        ("co_callback", { _ = try co_callback { done in done(1) } as Int }),
        ("withPermit", { try CoSemaphore(1).withPermit {} }),
    ]
}

extension Contract {
    @Suite struct Rules {
        @Test func everySuspendingCallChecksCancellationFirst() async {
            await everywhere {
                let ended = co_launch {}
                try ended.join()
                let actor = co_actor(of: Int.self) { mailbox in for _ in mailbox { fail("a message arrived") } }
                let others: [(name: String, call: Body)] = [
                    ("co_pause", { try co_pause() }),
                    ("co_delay", { try co_delay(.zero) }),
                    ("co_checkCancellation", { try co_checkCancellation() }),
                    ("join", { try ended.join() }),
                    ("tell", { try actor.tell(1) }),
                    ("ask", { try actor.ask(1) }),
                    ("co_wait", { try withSocketPair { near, _ in try co_wait(writable: near) } }),
                    ("scheduler.await", { try InlineScheduler().await { fail("the body ran") } }),
                ]
                try whileCancelled {
                    for (name, call) in callsThatNeedNotWait() + others {
                        do {
                            try call()
                            fail("\(name) returned")
                        } catch {
                            check(error is CancellationError, "\(name) threw \(error)")
                        }
                    }
                }
            }
        }

        @Test func cancellationIsSticky() async {
            await everywhere {
                let attempt = begin {
                    check(co_isActive() && !co_isCancelled())
                    for _ in 0..<3 { checkCancelled { try waitForever() } }
                    check(!co_isActive() && co_isCancelled())
                }
                attempt.cancel()
                try attempt.finish()
            }
        }

        @Test func callThatThrowsDidNothing() async {
            await everywhere {
                let stocked = channel(holding: [1])
                let semaphore = CoSemaphore(1)
                try whileCancelled {
                    checkCancelled { try stocked.send(2) }
                    checkCancelled { try stocked.receive() }
                    checkCancelled { try co_select(stocked.onSend(3) {}, stocked.onReceive { _ in }) }
                    checkCancelled { try semaphore.withPermit { fail("the body ran") } }
                }
                checkEqual(drain(stocked), [1])
                try semaphore.withPermit {}
            }
        }

        @Test func callThatDidItsWorkReturnsDespiteCancellation() async {
            await withEachWaiter { waiter in
                let channel = Chan<Int>()
                let receiver = waiter.receive(from: channel)
                check(channel.trySend(1))
                receiver.cancel()
                checkEqual(try receiver.finish(), 1)

                let sender = waiter.send(2, to: channel)
                checkEqual(channel.tryReceive(), 2)
                sender.cancel()
                try sender.finish()
            }
        }

        @Test func elementArrivingWithTheDeadlineIsKeptByExactlyOneSide() async {
            await inVirtualTime {
                let channel = Chan<Int>()
                let receiver = co_async { try? co_timeout(.seconds(1)) { try channel.receive() } }
                try co_delay(.seconds(1))
                let taken = channel.trySend(1)
                checkEqual(try receiver.await(), taken ? 1 : nil)
            }
        }

        @Test func gatheringCallsReturnWhatTheyHaveAndThrowNextTime() async {
            await everywhere {
                let stocked = channel(holding: [1, 2])
                let gatherer = begin {
                    checkEqual(try stocked.receive(count: 5), [1, 2])
                    checkCancelled { try stocked.receive(count: 5) }
                }
                gatherer.cancel()
                try gatherer.finish()

                let generator = co_sequence(Int.self) { yield in
                    try yield(1)
                    throw Boom()
                }
                checkEqual(try generator.take(5), [1])
                checkThrows(Boom()) { try generator.take(5) }
                checkEqual(try generator.take(5), [])
            }
        }

        @Test func receiversAreServedInOrder() async {
            await withEachWaiter { waiter in
                let channel = Chan<Int>()
                let receivers = (0..<6).map { ($0 % 2 == 0 ? waiter : .coroutine).receive(from: channel) }
                for element in 0..<6 { try channel.send(element) }
                checkEqual(try receivers.map { try $0.finish() }, Array(0..<6))
            }
        }

        @Test func sendersAreServedInOrder() async {
            await withEachWaiter { waiter in
                for capacity in [0, 2] {
                    let channel = Chan<Int>(capacity: capacity)
                    let senders = (0..<6).map { ($0 % 2 == 0 ? waiter : .coroutine).send($0, to: channel) }
                    checkEqual(try senders.map { _ in try channel.receive() }, Array(0..<6))
                    for sender in senders { try sender.finish() }
                }
            }
        }

        @Test func alwaysReadyLoopStarvesNoCoroutineTimerOrDescriptor() async {
            let spins: [Body] = [
                { try co_pause() },
                { try Chan<Int>(.latest).send(1) },
                { _ = try channel(holding: [1]).receive() },
                { _ = try fulfilled(1).await() },
                { try co_select(.otherwise {}) },
                { try CoSemaphore(1).withPermit {} },
            ]
            await inRealTime {
                for spin in spins {
                    try withSocketPair { near, far in
                        let served = Locked(0)
                        co_launch {
                            try co_delay(soon)
                            writeByte(to: far)
                            served.add(1)
                        }
                        co_launch {
                            try co_wait(readable: near)
                            served.add(1)
                        }
                        while served.value < 2 { try spin() }
                    }
                }
            }
        }

        @Test func talkativePairStarvesNobody() async {
            await on(Venue.placed) {
                let channel = Chan<Int>()
                let pair = [co_launch { while true { try channel.send(1) } }, co_launch { for _ in channel {} }]
                try co_delay(soon)
                checkEqual(try co_async { 1 }.await(), 1)
                for member in pair { try member.cancelAndJoin() }
            }
        }

        @Test func callsThatNeverSuspendWorkFromAnyThread() async {
            await withEachWaiter { waiter in
                let (open, closing, promise) = (Chan<Int>(), Chan<Int>(), Promise<Int>())
                let (received, closed) = (waiter.receive(from: open), waiter.receive(from: closing))
                let (settled, cancelled) = (waiter.wait(for: promise), waiter.receive(from: Chan()))
                try co_blocking {
                    check(open.trySend(1))
                    closing.close()
                    promise.fulfill(2)
                    cancelled.cancel()
                }.await()
                checkEqual([try received.finish(), try settled.finish()], [1, 2])
                checkThrows(CoError.closed) { try closed.finish() }
                checkCancelled { try cancelled.finish() }
            }
        }

        @Test func outsideACoroutineCallsSucceedIfTheyNeedNotWait() async {
            await outside {
                check(Coroutine.current == nil && !co_isCancelled())
                try co_checkCancellation()
                for (name, call) in callsThatNeedNotWait() {
                    do { try call() } catch { fail("\(name) threw \(error)") }
                }
            }
        }

        @Test func outsideACoroutineCallsThatMustWaitThrow() async {
            await outside {
                let (channel, promise) = (Chan<Int>(), Promise<Int>())
                let running = co_launch { try waitForever() }
                checkThrows(CoError.outsideCoroutine) { try channel.send(1) }
                checkThrows(CoError.outsideCoroutine) { try channel.receive() }
                checkThrows(CoError.outsideCoroutine) { try co_select(channel.onReceive { _ in }) }
                checkThrows(CoError.outsideCoroutine) { try promise.await() }
                checkThrows(CoError.outsideCoroutine) { try co_delay(never) }
                checkThrows(CoError.outsideCoroutine) { try running.join() }
                checkThrows(CoError.outsideCoroutine) { try CoSemaphore(0).withPermit {} }
                checkThrows(CoError.outsideCoroutine) { try withSocketPair { near, _ in try co_wait(readable: near) } }
                check(promise.isPending && channel.tryReceive() == nil && !channel.trySend(1))
                try co_run { try running.cancelAndJoin() }
            }
        }

        @Test func promiseCallbacksRunAsIfOutside() async {
            await everywhere {
                let calls = Locked(0)
                let callback: @Sendable () -> Void = {
                    check(Coroutine.current == nil)
                    checkThrows(CoError.outsideCoroutine) { try waitForever() }
                    calls.add(1)
                }
                let promise = Promise<Int>()
                promise.then { _ in callback() }
                promise.whenComplete(callback)
                promise.fulfill(1)
                promise.finally(callback)
                let cancelled = Promise<Int>()
                cancelled.onCancel(callback)
                cancelled.cancel()
                checkEqual(calls.value, 4)
                check(Coroutine.current != nil)
            }
        }

        @Test func errorsAreEquatableByKindAndCanBeCaught() async {
            await outside {
                let kinds: [CoError] = [
                    .timedOut, .closed, .full, .abandoned, .outsideCoroutine, .typeMismatch, .deadlock,
                    .outOfResources, .misuse,
                ]
                for kind in kinds { checkEqual(kinds.filter { $0 == kind }.count, 1) }
                checkEqual(Set(kinds.map(\.description)).count, kinds.count)
                do {
                    let _: (String?, Int?) = try co_unpack(co_tuple(1, 2))
                    fail("nothing was thrown")
                } catch CoError.closed {
                    fail("the wrong kind matched")
                } catch CoError.typeMismatch {}
            }
        }
    }
}
