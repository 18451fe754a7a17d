import CoCore
import Foundation
import TestSupport
import Testing

extension Contract {
    @Suite struct Promises {
        @Test func firstSettlementWins() async {
            await outside {
                let promises = (0..<3).map { _ in Promise<Int>() }
                check(promises[0].isPending && promises[0].result == nil)
                promises[0].fulfill(1)
                promises[1].reject(Boom())
                promises[2].cancel()
                for promise in promises {
                    promise.fulfill(2)
                    promise.reject(CoError.closed)
                    promise.cancel()
                    check(!promise.isPending)
                }
                checkEqual(try promises[0].result?.get(), 1)
                checkThrows(Boom()) { try promises[1].result?.get() }
                check(promises[2].wasCancelled)
            }
        }

        @Test func everyWaiterGetsTheValue() async {
            await withEachWaiter { waiter in
                let promise = Promise<Int>()
                let attempts = (0..<3).map { _ in waiter.wait(for: promise) }
                promise.fulfill(7)
                checkEqual(try (attempts + [waiter.wait(for: promise)]).map { try $0.finish() }, [7, 7, 7, 7])
            }
        }

        @Test func rejectionBeforeOrAfterTheAwaitWakesTheWaiter() async {
            await withEachWaiter { waiter in
                checkThrows(Boom()) { try waiter.wait(for: rejected(Boom())).finish() }
                let promise = Promise<Int>()
                let attempt = waiter.wait(for: promise)
                promise.reject(Boom())
                checkThrows(Boom()) { try attempt.finish() }
            }
        }

        @Test func cancellationBySomeoneElseWakesTheWaiter() async {
            await withEachWaiter { waiter in
                let promise = Promise<Int>()
                let attempt = waiter.wait(for: promise)
                promise.cancel()
                checkCancelled { try attempt.finish() }
                checkCancelled { try promise.await() }
                check(co_isActive())
            }
        }

        @Test func onCancelRunsOnlyForCancellation() async {
            await outside {
                let log = Log([])
                let (cancelled, settled) = (Promise<Int>(), Promise<Int>())
                cancelled.onCancel { log.append("early") }
                settled.onCancel { log.append("wrong") }
                settled.fulfill(1)
                for promise in [cancelled, cancelled, settled] { promise.cancel() }
                cancelled.onCancel { log.append("late") }
                checkEqual(log.value, ["early", "late"])
            }
        }

        @Test func cancelHandlerFindsThePromiseSettledForEveryPurpose() async {
            await outside {
                let (promise, wasReady) = (Promise<Int>(), Locked<Bool?>(nil))
                promise.onCancel { wasReady.set(try? co_select(promise.onResult { _ in true }, .otherwise { false })) }
                promise.cancel()
                checkEqual(wasReady.value, true)
            }
        }

        @Test func onlyTheLastWaiterToLeaveCancelsThePromise() async {
            await withEachWaiter { waiter in
                let promise = Promise<Int>()
                let (first, last) = (waiter.wait(for: promise), waiter.wait(for: promise))
                first.cancel()
                checkCancelled { try first.finish() }
                checkThrows(CoError.timedOut) { try co_timeout(soon) { try promise.await() } }
                promise.then { $0 }.cancel()
                check(promise.isPending)
                last.cancel()
                checkCancelled { try last.finish() }
                check(promise.wasCancelled)
            }
        }

        @Test func waitersCancelledTogetherStillCancelThePromise() async {
            await withEachWaiter { waiter in
                let promise = Promise<Int>()
                let attempts = (0..<3).map { _ in waiter.wait(for: promise) }
                for attempt in attempts { attempt.cancel() }
                for attempt in attempts { checkCancelled { try attempt.finish() } }
                check(promise.wasCancelled)
            }
        }

        @Test func timeoutCancelsThePromiseThatItWaitsOn() async {
            await everywhere {
                let promise = Promise<Int>()
                checkThrows(CoError.timedOut) { try co_timeout(soon) { try promise.await() } }
                check(promise.wasCancelled)
            }
        }

        @Test func awaitByACancelledCallerCountsAsACancelledWaiter() async {
            await everywhere {
                let (lonely, shared) = (Promise<Int>(), Promise<Int>())
                let other = begin { try shared.await() }
                try whileCancelled { for promise in [lonely, shared] { checkCancelled { try promise.await() } } }
                check(lonely.wasCancelled)
                shared.fulfill(1)
                checkEqual(try other.finish(), 1)
            }
        }

        @Test func awaitingSeveralGivesEachItsValue() async {
            await everywhere {
                let (number, text, flag) = (fulfilled(1), co_async { "two" }, co_async { true })
                check(try co_await(number, text) == (1, "two"))
                check(try co_await(number, text, flag) == (1, "two", true))
                check(try co_await(flag, text, number, fulfilled(4)) == (true, "two", 1, 4))
            }
        }

        @Test func awaitingSeveralFailsWithoutWaitingForTheRest() async {
            await everywhere {
                let slow = Promise<String>()
                checkThrows(Boom()) { try co_await(slow, rejected(Boom())) }
                check(slow.wasCancelled)
            }
        }

        @Test func getErrorTellsWhatTheLastAwaitThrew() async {
            await everywhere {
                check(co_getError() == nil)
                checkEqual(try? co_await(rejected(Boom())), nil)
                try co_launch { check(co_getError() == nil) }.join()
                check(isSame(co_getError(), Boom()))
                checkEqual(try? co_await(fulfilled(1)), 1)
                check(co_getError() == nil)
                let closed = Chan<Int>()
                closed.close()
                checkEqual(try? co_await(closed), nil)
                check(isSame(co_getError(), CoError.closed))
            }
        }

        @Test func batchAwaitWaitsForAllInInputOrder() async {
            await everywhere {
                let (slow, cancelled) = (Promise<Int>(), Promise<Int>())
                let batch = begin { try co_batch_await([slow, rejected(Boom()), cancelled, fulfilled(4)]) }
                cancelled.cancel()
                try letOthersRun()
                check(batch.isWaiting)
                slow.fulfill(1)
                let results = try batch.finish()
                checkEqual(results.map { try? $0.get() }, [1, nil, nil, 4])
                checkThrows(Boom()) { try results[1].get() }
                check(try co_batch_await([Promise<Int>]()).isEmpty)
            }
        }

        @Test func cancellingABatchAwaitCancelsAllItsPromises() async {
            await everywhere {
                let promises = (0..<3).map { _ in Promise<Int>() }
                checkThrows(CoError.timedOut) { try co_timeout(soon) { try co_batch_await(promises) } }
                check(promises.allSatisfy(\.wasCancelled))
            }
        }

        @Test func callbackDeliversItsFirstAnswerFromAnyThread() async {
            await inRealTime {
                let value: Int = try co_callback { done in
                    DispatchQueue.global().async {
                        done(1)
                        done(2)
                    }
                }
                checkEqual(value, 1)
                try co_callback { (done: @escaping @Sendable () -> Void) in DispatchQueue.global().async { done() } }
            }
        }

        @Test func callbackAfterATimeoutIsHarmless() async {
            await everywhere {
                let kept = Locked<(@Sendable (Int) -> Void)?>(nil)
                let waiter = begin { try co_callback { (done: @escaping @Sendable (Int) -> Void) in kept.set(done) } }
                waiter.cancel()
                checkCancelled { try waiter.finish() }
                kept.value?(1)
            }
        }

        @Test func blockingWorkLeavesTheSchedulerFree() async {
            await inRealTime {
                let gate = DispatchSemaphore(value: 0)
                let promise = co_blocking {
                    gate.wait()
                    return 1
                }
                try co_launch { gate.signal() }.join()
                checkEqual(try promise.await(), 1)
                checkThrows(Boom()) { try co_blocking { throw Boom() }.await() }
            }
        }

        @Test func blockingWorkUsesABoundedNumberOfThreads() async {
            await on([.run]) {
                let (running, peak) = (Locked(0), Locked(0))
                let jobs = (0..<1000).map { _ in
                    co_blocking {
                        let now = running.add(1)
                        peak.withLock { $0 = max($0, now) }
                        usleep(2000)
                        running.add(-1)
                    }
                }
                _ = try Promise.all(jobs).await()
                check((2...256).contains(peak.value), "\(peak.value) ran at once")
            }
        }
    }
}
