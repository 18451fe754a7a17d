import CoCore
import Dispatch
import TestSupport
import Testing

extension Contract {
    @Suite struct Deadlines {
        @Test func callsInsideAreCancelledAndTheTimeoutThrowsTimedOut() async {
            await everywhere {
                let me = Coroutine.current
                checkThrows(CoError.timedOut) {
                    try co_timeout(soon) {
                        check(Coroutine.current === me)
                        checkCancelled { try waitForever() }
                        check(!co_isActive())
                        try co_pause()
                    }
                }
                check(co_isActive() && me?.isCancelled == false)
            }
        }

        @Test func deadlineFiresOnTimeAndNotAfterItsBody() async {
            await inVirtualTime {
                checkEqual(elapsed { try? co_timeout(.seconds(3)) { try waitForever() } }, .seconds(3))
                checkEqual(try co_timeout(.seconds(1)) { 1 }, 1)
                try co_delay(.seconds(5))
            }
        }

        @Test func deadlineFiresInsideALoopWhoseChannelIsAlwaysReady() async {
            await inRealTime {
                let channel = Chan<Int>(.latest)
                checkThrows(CoError.timedOut) { try co_timeout(soon) { while true { try channel.send(1) } } }
                checkThrows(CoError.timedOut) { try co_timeout(soon) { while true { try co_checkCancellation() } } }
            }
        }

        @Test func deadlineCancelsOnlyTheChildrenLaunchedInIt() async {
            await everywhere {
                let earlier = co_launch { try waitForever() }
                let survivor = try co_timeout(never) { co_launch { try waitForever() } }
                var child: Coroutine?
                try? co_timeout(soon) {
                    child = co_launch(on: DispatchQueue.global()) { try waitForever() }
                    try waitForever()
                }
                try child?.join()
                check(child?.isCancelled == true && !earlier.isCancelled && !survivor.isCancelled)
                earlier.cancel()
                survivor.cancel()
            }
        }

        @Test func childOutlivesADeadlineThatItsBodyMet() async {
            await inVirtualTime {
                let child = try co_timeout(.seconds(1)) { co_async { try co_delay(.seconds(5)) } }
                try child.await()
            }
        }

        @Test func onlyTheExpiredTimeoutTurnsCancellationIntoTimedOut() async {
            await inVirtualTime {
                try co_timeout(.seconds(2)) {
                    checkThrows(CoError.timedOut) { try co_timeout(.seconds(1)) { try waitForever() } }
                    check(co_isActive())
                }
                checkThrows(CoError.timedOut) {
                    try co_timeout(.seconds(1)) {
                        checkCancelled { try co_timeout(.seconds(2)) { try waitForever() } }
                        try co_checkCancellation()
                    }
                }
                let cancelled = Promise<Int>()
                cancelled.cancel()
                checkCancelled { try co_timeout(never) { try cancelled.await() } }
            }
        }

        @Test func outerCancellationWins() async {
            await everywhere {
                let attempt = begin {
                    try co_timeout(soon) {
                        try? waitForever()
                        cancelSelf()
                        try co_checkCancellation()
                    }
                }
                checkCancelled { try attempt.finish() }
            }
        }

        @Test func bodyKeepsItsValueOrItsOwnError() async {
            await everywhere {
                checkEqual(try co_timeout(soon) { (try? waitForever()) == nil ? 1 : 0 }, 1)
                checkThrows(Boom()) { try co_timeout(soon) { do { try waitForever() } catch { throw Boom() } } }
            }
        }

        @Test func forLoopCutShortIsATimeout() async {
            await everywhere {
                checkThrows(CoError.timedOut) { try co_timeout(soon) { Array(channel(holding: [1])) } }
                checkThrows(CoError.timedOut) {
                    try co_timeout(soon) { Array(co_sequence(Int.self) { () in try waitForever() }) }
                }
                checkThrows(CoError.timedOut) { try co_timeout(soon) { try co_timeout(never) { Array(Chan<Int>()) } } }
                checkEqual(try co_timeout(soon) { (try? waitForever()) == nil }, true)
            }
        }

        @Test func zeroOrNegativeLimitHasAlreadyExpired() async {
            await everywhere {
                let stocked = channel(holding: [1])
                for limit in [Duration.zero, .seconds(-1), .seconds(Int64.min)] {
                    checkThrows(CoError.timedOut) { try co_timeout(limit) { try stocked.receive() } }
                }
                checkEqual(stocked.count, 1)
            }
        }

        @Test func shieldHidesOuterCancellationUntilItEnds() async {
            await everywhere {
                let gate = Promise<Int>()
                let attempt = begin {
                    let value = try co_shield {
                        let value = try gate.await()
                        try co_delay(soon)
                        check(co_isActive())
                        return value
                    }
                    checkCancelled { try co_pause() }
                    return value
                }
                attempt.cancel()
                gate.fulfill(1)
                checkEqual(try attempt.finish(), 1)
            }
        }

        @Test func shieldHidesOuterDeadlinesButNotInnerOnes() async {
            await inVirtualTime {
                let time = elapsed {
                    checkThrows(CoError.timedOut) {
                        try co_timeout(.seconds(1)) {
                            try co_shield {
                                try co_delay(.seconds(2))
                                checkThrows(CoError.timedOut) { try co_timeout(.seconds(3)) { try waitForever() } }
                            }
                            try waitForever()
                        }
                    }
                }
                checkEqual(time, .seconds(5))
            }
        }

        @Test func manyTimersFireInOrderOfTheirDeadlines() async {
            await inVirtualTime {
                var random = SeededGenerator(seed: 1)
                let woken = Locked<[Int]>([])
                _ = try (1...100).shuffled(using: &random).co_map { seconds in
                    try? co_timeout(.seconds(seconds)) { try co_delay(.seconds(seconds % 2 == 0 ? seconds : 1000)) }
                    woken.append(seconds)
                }
                checkEqual(woken.value, Array(1...100))
            }
        }
    }
}
