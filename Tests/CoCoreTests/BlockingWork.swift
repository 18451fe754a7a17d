import CoCore
import Dispatch
import Foundation
import TestSupport
import Testing

/// Blocking work that, once it has begun, ends only a little after it is asked to stop.
private final class Query: Sendable {
    let began = Promise<Void>()
    let hasEnded = Locked(false)
    private let stop = DispatchSemaphore(value: 0)

    func start(abandoning: Bool = false) -> Promise<Int> {
        co_blocking(abandoning: abandoning) { [self] in
            began.fulfill(())
            stop.wait()
            usleep(2000)
            hasEnded.set(true)
            return 7
        } onCancel: { [self] in
            if !abandoning { release() }
        }
    }

    func release() { stop.signal() }
}

extension Contract {
    @Suite struct BlockingWork {
        @Test func cancelledWaiterGetsTheResultOfWorkThatHasBegun() async {
            for waiter in Waiter.allCases {
                await inRealTime {
                    let query = Query()
                    let attempt = waiter.wait(for: query.start())
                    try query.began.await()
                    attempt.cancel()
                    checkEqual(try attempt.finish(), 7)
                }
            }
        }

        @Test func waiterOutlastsTheWorkThroughEveryCombinator() async {
            let ways: [@Sendable (Promise<Int>) throws -> Void] = [
                { _ = try $0.then { $0 }.catch { _ in }.finally {}.await() },
                { work in _ = try fulfilled(0).then { _ in work }.then { $0 }.await() },
                { _ = try Promise.all([$0, Promise()]).await() },
                { _ = try Promise.race([$0, Promise()]).await() },
                { _ = try co_await($0, Promise<Int>()) },
                { _ = try co_batch_await([$0]) },
                { work in _ = try co_await { try await work.then { $0 }.value } },
            ]
            await inRealTime {
                for way in ways {
                    let query = Query()
                    let work = query.start()
                    try query.began.await()
                    let attempt = begin { try way(work) }
                    attempt.cancel()
                    checkCancelled { try attempt.finish() }
                    check(query.hasEnded.value)
                }
            }
        }

        @Test func failureOfASiblingWaitsForTheWorkThatItStops() async {
            await inRealTime {
                for isPair in [false, true] {
                    let query = Query()
                    let (work, sibling) = (query.start(), query.began.then { _ -> Int in throw Boom() })
                    checkThrows(Boom()) {
                        isPair
                            ? try co_await(work, sibling).0 : try Promise.all([work, sibling]).then { $0[0] }.await()
                    }
                    check(query.hasEnded.value)
                }
            }
        }

        @Test func runOutlastsWorkThatNobodyAwaits() async {
            await outside {
                let query = Query()
                try co_run {
                    let work = query.start()
                    try query.began.await()
                    work.cancel()
                }
                check(query.hasEnded.value)
            }
        }

        @Test func abandoningEndsOnlyTheWait() async {
            await outside {
                let query = Query()
                try co_run {
                    let work = query.start(abandoning: true)
                    try query.began.await()
                    checkThrows(CoError.timedOut) { try co_timeout(soon, work.await) }
                }
                check(!query.hasEnded.value)
                query.release()
            }
        }

        @Test func workThatHasNotBegunIsDroppedWithoutARequestToStop() async {
            await inVirtualTime {
                let log = Log([])
                let work = co_blocking {
                    log.append("ran")
                } onCancel: {
                    log.append("asked")
                }
                work.cancel()
                try letOthersRun()
                check(work.wasCancelled && log.value.isEmpty)
            }
        }

        @Test func cancelledCallerStartsNoWork() async {
            await inRealTime {
                let runs = Locked(0)
                for _ in 0..<50 {
                    checkThrows(CoError.timedOut) { try co_timeout(.zero) { try co_blocking { runs.add(1) }.await() } }
                }
                checkEqual(runs.value, 0)
            }
        }

        @Test func cancellingTheCallerStopsWorkThatItDoesNotAwaitYet() async {
            await inRealTime {
                let query = Query()
                let caller = begin {
                    let work = query.start()
                    try? waitForever()
                    return work
                }
                try query.began.await()
                caller.cancel()
                checkEqual(try caller.finish().await(), 7)
            }
        }

        @Test func pendingErrorIsThrownOnlyOnceTheWorkHasEnded() async {
            await inRealTime {
                let query = Query()
                let work = query.start()
                try query.began.await()
                _ = Array(co_sequence(Int.self) { _ in throw Boom() })
                checkThrows(Boom(), work.await)
                check(query.hasEnded.value)
            }
        }
    }
}
