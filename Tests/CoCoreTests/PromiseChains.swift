import CoCore
import TestSupport
import Testing

extension Contract {
    @Suite struct PromiseChains {
        @Test func thenTransformsAndFlattens() async {
            await outside {
                let (source, inner) = (Promise<Int>(), Promise<Int>())
                let chain: Promise<String> = source.then { $0 + 1 }.then { a in inner.then { "\(a) \($0)" } }
                source.fulfill(1)
                check(chain.isPending)
                inner.fulfill(3)
                checkEqual(try chain.await(), "2 3")
            }
        }

        @Test func errorSkipsThenPassesCatchAndStopsAtRecover() async {
            await outside {
                let log = Log([])
                let chain = fulfilled(1)
                    .then { _ -> Int in throw Boom() }
                    .then { value -> Int in
                        log.append("then")
                        return value
                    }
                    .catch { log.append("catch \($0 is Boom)") }
                    .finally { log.append("finally") }
                    .recover { $0 is Boom ? 2 : 0 }
                    .catch { _ in log.append("late catch") }
                checkEqual(try chain.await(), 2)
                checkEqual(log.value, ["catch true", "finally"])
                checkThrows(Boom(id: 2)) { try rejected(Boom()).recover { _ in throw Boom(id: 2) }.await() }
            }
        }

        @Test func callbacksRunInOrderWhereThePromiseSettles() async {
            await on([.run]) {
                let (marked, promise, log) = (MarkedQueue(), Promise<Int>(), Log([]))
                for name in ["a", "b", "c"] { promise.then { _ in log.append("\(name) \(marked.isCurrent)") } }
                try marked.queue.await { promise.fulfill(1) }
                checkEqual(log.value, ["a true", "b true", "c true"])
            }
        }

        @Test func callbackMayUseItsOwnPromise() async {
            await outside {
                let promise = Promise<Int>()
                let chain = promise.then { _ -> Int in
                    promise.cancel()
                    return try promise.await()
                }
                promise.fulfill(1)
                checkEqual(try chain.await(), 1)
            }
        }

        @Test func cancellingTheEndOfAChainCancelsItsSource() async {
            await outside {
                let (source, inner) = (Promise<Int>(), Promise<Int>())
                source.then { $0 }.recover { _ in 0 }.then { $0 }.cancel()
                check(source.wasCancelled)
                let flattened: Promise<Int> = fulfilled(1).then { _ in inner }
                flattened.cancel()
                check(inner.wasCancelled)
            }
        }

        @Test func chainedPromiseCountsAsAWaiter() async {
            await withEachWaiter { waiter in
                let source = Promise<Int>()
                let chained = source.then { $0 + 1 }
                let attempt = waiter.wait(for: source)
                attempt.cancel()
                checkCancelled { try attempt.finish() }
                source.fulfill(1)
                checkEqual(try chained.await(), 2)
            }
        }

        @Test func catchAndFinallyCountAsWaitersOnlyWhileTheyHaveOne() async {
            let observers: [@Sendable (Promise<Int>) -> Promise<Int>] = [{ $0.catch { _ in } }, { $0.finally {} }]
            await everywhere {
                for observe in observers {
                    let unwatched = Promise<Int>()
                    let idle = observe(unwatched)
                    checkThrows(CoError.timedOut) { try co_timeout(soon) { try unwatched.await() } }
                    check(unwatched.wasCancelled && idle.wasCancelled)

                    let watched = Promise<Int>()
                    let observer = observe(observe(watched))
                    let attempt = begin { try observer.await() }
                    checkThrows(CoError.timedOut) { try co_timeout(soon) { try watched.await() } }
                    check(watched.isPending)
                    attempt.cancel()
                    checkCancelled { try attempt.finish() }
                    check(watched.wasCancelled)
                }
            }
        }

        @Test func finallyAlwaysRunsOnce() async {
            await outside {
                let endings: [(_ source: Promise<Int>, _ result: Promise<Int>) -> Void] = [
                    { source, _ in source.fulfill(1) },
                    { source, _ in source.reject(Boom()) },
                    { source, _ in source.cancel() },
                    { _, result in result.cancel() },
                    { source, result in
                        source.then { _ in }
                        result.cancel()
                        source.fulfill(1)
                    },
                ]
                for end in endings {
                    let (source, runs) = (Promise<Int>(), Locked(0))
                    let result = source.finally { runs.add(1) }
                    end(source, result)
                    check(result.result != nil)
                    checkEqual(runs.value, 1)
                }
            }
        }

        @Test func recoverDoesNotSeeCancellation() async {
            await outside {
                let source = Promise<Int>()
                let recovered = source.recover { _ in 1 }
                source.cancel()
                check(recovered.wasCancelled)
            }
        }

        @Test func shieldedSharesTheResultButNotItsCancellation() async {
            await everywhere {
                let source = Promise<Int>()
                source.shielded().cancel()
                checkThrows(CoError.timedOut) { try co_timeout(soon) { try source.shielded().await() } }
                let shielded = source.shielded()
                source.fulfill(1)
                checkEqual(try shielded.await(), 1)
                checkThrows(Boom()) { try rejected(Boom()).shielded().await() }
            }
        }

        @Test func allKeepsInputOrder() async {
            await outside {
                let promises = (0..<3).map { _ in Promise<Int>() }
                let all = Promise.all(promises + [promises[0]])
                for index in [2, 0, 1] { promises[index].fulfill(index) }
                checkEqual(try all.await(), [0, 1, 2, 0])
                checkEqual(try Promise<Int>.all([]).await(), [])
            }
        }

        @Test func failureInAllCancelsTheRestThatNobodyElseWaitsOn() async {
            await outside {
                let (lonely, shared, failing) = (Promise<Int>(), Promise<Int>(), Promise<Int>())
                shared.then { _ in }
                let all = Promise.all([lonely, shared, failing])
                failing.reject(Boom())
                checkThrows(Boom()) { try all.await() }
                check(lonely.wasCancelled && shared.isPending)
                shared.fulfill(1)

                let late = Promise<Int>()
                checkThrows(Boom()) { try Promise.all([rejected(Boom()), late]).await() }
                check(late.wasCancelled)
            }
        }

        @Test func raceTakesTheFirstToSettleAndCancelsTheRest() async {
            await outside {
                let (lonely, shared, winner) = (Promise<Int>(), Promise<Int>(), Promise<Int>())
                for promise in [lonely, shared] { promise.onCancel {} }
                shared.then { _ in }
                let race = Promise.race([lonely, shared, winner])
                winner.fulfill(3)
                checkEqual(try race.await(), 3)
                check(lonely.wasCancelled && shared.isPending)
                checkThrows(Boom()) { try Promise.race([shared, rejected(Boom())]).await() }
                shared.fulfill(1)
                checkThrows(CoError.abandoned) { try Promise<Int>.race([]).await() }
            }
        }

        @Test func cancellingAllOrRaceCancelsTheirInputs() async {
            await outside {
                let inputs = (0..<4).map { _ in Promise<Int>() }
                for promise in inputs[2...] { promise.onCancel {} }
                Promise.all(Array(inputs[..<2])).cancel()
                Promise.race(Array(inputs[2...])).cancel()
                check(inputs.allSatisfy(\.wasCancelled))
            }
        }

        @Test func longChainsSettleCancelAndAreFreedWithoutRecursion() async {
            // One frame for each link would overflow this stack many times over.
            @Sendable func chain(_ length: Int, from source: Promise<Int>) -> Promise<Int> {
                (0..<length).reduce(source) { link, _ in link.then { $0 + 1 } }
            }
            await on([.run]) {
                try co_async(stackSize: 256 << 10) {
                    let length = isOptimized && !isSanitized ? 1_000_000 : 20_000
                    let (settled, cancelled) = (Promise<Int>(), Promise<Int>())
                    let end = chain(length, from: settled)
                    settled.fulfill(0)
                    checkEqual(try end.await(), length)
                    chain(20_000, from: cancelled).cancel()
                    check(cancelled.wasCancelled)
                    check(chain(20_000, from: Promise()).isPending)
                }.await()
            }
        }
    }
}
