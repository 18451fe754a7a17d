import CoCore
import Dispatch
import TestSupport
import Testing

extension Contract {
    @Suite struct Coroutines {
        @Test func coroutineKnowsItselfAndItsState() async {
            await everywhere {
                let (gate, inside) = (Promise<Void>(), Promise<Coroutine?>())
                let coroutine = co_launch(name: "wörker") {
                    inside.fulfill(Coroutine.current)
                    try gate.await()
                }
                check(try inside.await() === coroutine)
                checkEqual(coroutine.name, "wörker")
                check(!coroutine.isFinished && !coroutine.isCancelled)
                gate.fulfill(())
                try coroutine.join()
                check(coroutine.isFinished && !coroutine.isCancelled)
            }
        }

        @Test func asyncDeliversTheValueOrTheError() async {
            await everywhere {
                checkEqual(try co_async { "value" }.await(), "value")
                checkThrows(Boom()) { try co_async { throw Boom() }.await() }
            }
        }

        @Test func anyNumberMayJoinAndLeavingDoesNotCancel() async {
            await everywhere {
                let gate = Promise<Void>()
                let coroutine = co_launch { try gate.await() }
                let joiners = (0..<4).map { _ in begin { try coroutine.join() } }
                joiners[0].cancel()
                checkCancelled { try joiners[0].finish() }
                check(!coroutine.isCancelled)
                gate.fulfill(())
                for joiner in joiners.dropFirst() { try joiner.finish() }
                try coroutine.join()
            }
        }

        @Test func cancelAndJoinCancelsEvenIfItsCallerIsCancelled() async {
            await everywhere {
                let coroutine = co_launch { try waitForever() }
                try whileCancelled { try? coroutine.cancelAndJoin() }
                check(coroutine.isCancelled)
                try coroutine.join()
            }
        }

        @Test func cancellingThePromiseOfAsyncCancelsItsCoroutine() async {
            await everywhere {
                let inside = Promise<Coroutine?>()
                let promise = co_async {
                    inside.fulfill(Coroutine.current)
                    try waitForever()
                }
                let coroutine = try inside.await()
                promise.cancel()
                try coroutine?.join()
                check(coroutine?.isCancelled == true && promise.wasCancelled)
            }
        }

        @Test func coroutineCancelledBeforeItStartsNeverRuns() async {
            await on([.run, .serialQueue, .simulation]) {
                let released = Promise<Void>()
                let coroutine = co_launch { [sentinel = Sentinel { released.fulfill(()) }] in fail("\(sentinel) ran") }
                try coroutine.cancelAndJoin()
                check(coroutine.isFinished && coroutine.isCancelled)
                try released.await()
            }
        }

        @Test func finishedCoroutineReleasesWhatItCaptured() async {
            await everywhere {
                let (captured, stored) = (Promise<Void>(), Promise<Void>())
                let coroutine = co_launch { [sentinel = Sentinel { captured.fulfill(()) }] in
                    co_setspecific("key", Sentinel { stored.fulfill(()) })
                    withExtendedLifetime(sentinel) {}
                }
                _ = try co_await(captured, stored)
                try coroutine.join()
            }
        }

        @Test func cancellingAParentCancelsItsDescendantsWhereverTheyRun() async {
            await everywhere {
                let family = Chan<Coroutine?>(.unbounded)
                let member: Body = {
                    try family.send(Coroutine.current)
                    try waitForever()
                }
                let parent = co_launch {
                    co_launch(on: DispatchQueue.global()) {
                        co_launch(on: CoPool.shared) { try member() }
                        try member()
                    }
                    let actor = co_actor(of: Int.self) { _ in try member() }
                    try actor.join()
                }
                let descendants = try family.receive(count: 3)
                parent.cancel()
                for descendant in descendants { try descendant?.join() }
                check(descendants.allSatisfy { $0?.isCancelled == true })
            }
        }

        @Test func cancellingAChildLeavesItsParentAndSiblings() async {
            await everywhere {
                let children = [co_launch { try waitForever() }, co_launch { try waitForever() }]
                try children[0].cancelAndJoin()
                check(co_isActive() && !children[1].isCancelled)
                children[1].cancel()
            }
        }

        @Test func childrenOfAnEndedParentPassToItsParent() async {
            await everywhere {
                let orphaned = Promise<[Coroutine]>()
                let grandparent = co_launch {
                    let child = Locked<[Coroutine]>([])
                    let parent = co_launch { child.append(co_launch { try waitForever() }) }
                    try parent.join()
                    orphaned.fulfill([parent] + child.value)
                    try waitForever()
                }
                let family = try orphaned.await()
                family[0].cancel()
                check(!family[1].isCancelled)
                grandparent.cancel()
                try family[1].join()
            }
        }

        @Test func childOfACancelledParentStartsCancelledUnlessShielded() async {
            await everywhere {
                try whileCancelled {
                    let child = co_launch { fail("the body ran") }
                    check(child.isCancelled)
                    let promise = co_async { fail("the body ran") }
                    let shielded = co_shield { co_async { co_isActive() } }
                    try co_shield {
                        checkCancelled { try promise.await() }
                        check(try shielded.await())
                    }
                }
            }
        }

        @Test func longLineOfDescendantsIsCancelledWithoutRecursion() async {
            @Sendable func descend(_ depth: Int, _ bottom: Promise<Void>) throws {
                if depth == 0 { bottom.fulfill(()) } else { co_launch { try descend(depth - 1, bottom) } }
                try waitForever()
            }
            await on([.run]) {
                let bottom = Promise<Void>()
                let top = co_launch { try descend(isSanitized ? 200 : 3000, bottom) }
                try bottom.await()
                try co_launch(stackSize: 64 << 10) { top.cancel() }.join()
            }
        }

        @Test func specificValuesBelongToOneCoroutine() async {
            await everywhere {
                co_setspecific("key", 1)
                try co_launch {
                    check(co_getspecific("key") == nil)
                    co_setspecific("key", 2)
                    try co_pause()
                    checkEqual(co_getspecific("key") as? Int, 2)
                }.join()
                checkEqual(co_getspecific("key") as? Int, 1)
                co_setspecific("key", nil)
                check(co_getspecific("key") == nil)
            }
        }

        @Test func delayNeverEndsEarlyAndCanBeCancelled() async {
            await everywhere {
                check(try elapsed { try co_delay(.milliseconds(3)) } >= .milliseconds(3))
                check(try elapsed { try co_delay(0.003) } >= .microseconds(2999))
                let sleeper = begin { try co_delay(never) }
                sleeper.cancel()
                checkCancelled { try sleeper.finish() }
            }
        }

        @Test func delayOfZeroOrLessReturnsAndAHugeOneWaits() async {
            await inRealTime {
                try co_delay(.zero)
                try co_delay(.seconds(-1))
                try co_delay(-Double.infinity)
                let huge: [Body] = [
                    { try co_delay(.seconds(Int64.max)) }, { try co_delay(1e300) }, { try co_delay(Double.infinity) },
                    { try co_timeout(.seconds(Int64.max)) { try waitForever() } },
                    { try co_select(.after(.seconds(Int64.max)) {}) },
                ]
                for delay in huge { checkThrows(CoError.timedOut) { try co_timeout(soon, delay) } }
            }
        }

        @Test func whenCompleteRunsOnceForEveryKindOfCancellable() async {
            await everywhere {
                let members: [any CoCancellable] = [
                    co_launch { try waitForever() }, Promise<Int>(), Chan<Int>(), CoScope(),
                    co_actor(of: Int.self) { mailbox in for _ in mailbox {} },
                ]
                for member in members {
                    let calls = Chan<Int>(.unbounded)
                    member.whenComplete { calls.trySend(1) }
                    checkEqual(calls.count, 0)
                    member.cancel()
                    member.cancel()
                    checkEqual(try calls.receive(), 1)
                    member.whenComplete { calls.trySend(2) }
                    checkEqual(try calls.receiveAll(), [2])
                }
            }
        }

        @Test func coobjcNamesForward() async {
            await inRealTime {
                let marked = MarkedQueue()
                try co_launch_onqueue(marked.queue) { check(marked.isCurrent) }.join()
                let generator = co_sequence_onqueue(marked.queue, Bool.self) { try yield_val(marked.isCurrent) }
                checkEqual(try generator.take(2), [true])
                let actor = co_actor_onqueue(marked.queue, of: Int.self, reply: Bool.self) { mailbox in
                    for message in mailbox { message.complete(marked.isCurrent) }
                }
                check(try actor.ask(1))
                checkEqual(try `await`(channel: channel(holding: [1])), 1)
                guard case .fulfilled(2) = try `await`(promise: fulfilled(2)),
                    case .rejected(is Boom) = try `await`(promise: rejected(Boom()))
                else { return fail("the resolution is wrong") }
            }
        }

        @Test func endedCoroutineLeavesNothingToTheNextLaunch() async {
            await inRealTime {
                try co_async(on: CoPool(threads: 1)) {
                    let kept = co_launch {}
                    weak let watched = co_launch {}
                    co_launch {
                        co_setspecific("mark", 1)
                        Coroutine.current?.cancel()
                    }
                    try co_launch {}.join()  // they start in order, so the three have ended
                    let endedAtOnce = co_launch_now {}
                    let gate = Promise<Void>()
                    let later = (0..<8).map { _ in
                        co_launch {
                            check(co_getspecific("mark") == nil)
                            try gate.await()
                        }
                    }
                    check(later.allSatisfy { !$0.isFinished && !$0.isCancelled && $0 !== kept })
                    check(watched == nil && kept.isFinished && endedAtOnce.isFinished)
                    gate.fulfill(())
                    for coroutine in later { try coroutine.join() }
                }.await()
            }
        }

        @Test func launchNowStartsAtOnce() async {
            await everywhere {
                let started = Locked(false)
                let coroutine = co_launch_now {
                    started.set(true)
                    try waitForever()
                }
                check(started.value)
                coroutine.cancel()
            }
        }
    }
}
