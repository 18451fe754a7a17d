import CoCore
import TestSupport
import Testing

extension Contract {
    @Suite struct PulledGenerators {
        @Test func pullsOnlyWhenAskedAndCleansUpOnceAtTheEnd() async {
            await outside {
                var (left, log) = ([2, 1], [String]())
                let generator = Generator(
                    pulling: {
                        log.append("pull")
                        return left.popLast()
                    }, cleanUp: { log.append("clean") })
                checkEqual(log, [])
                checkEqual(Array(generator), [1, 2])
                checkEqual(try generator.next(), nil)
                check(generator.isFinished && !generator.isCancelled)
                generator.cancel()
                checkEqual(log, ["pull", "pull", "pull", "clean"])
            }
        }

        @Test func deadlineEndsAStackfulGeneratorButNotAPulledOne() async {
            await everywhere {
                let numbers = Chan<Int>(.unbounded)
                let pulled = Generator(pulling: { try numbers.receive() })
                let stackful = co_sequence(Int.self) { yield in try yield(numbers.receive()) }
                for generator in [pulled, stackful] {
                    checkThrows(CoError.timedOut) { try co_timeout(.milliseconds(20)) { try generator.next() } }
                }
                numbers.trySend(7)
                checkEqual([pulled.isCancelled, pulled.isFinished], [false, false])
                checkEqual(try pulled.next(), 7)
            }
            await inVirtualTime {
                let stackful = co_sequence(Int.self) { try waitForever() }
                checkThrows(CoError.timedOut) { try co_timeout(soon) { try stackful.next() } }
                check(stackful.isCancelled)
            }
        }

        @Test func pullThatCannotWaitOutsideACoroutineCanBeTriedAgain() async {
            await outside {
                let numbers = Chan<Int>(.unbounded)
                let generator = Generator(pulling: { try numbers.receive() })
                checkThrows(CoError.outsideCoroutine) { try generator.next() }
                numbers.trySend(7)
                checkEqual(try generator.next(), 7)
            }
        }

        @Test func errorEndsItAndIsThrownOnceEvenAfterATake() async {
            await everywhere {
                for error: any Error in [Boom(), CancellationError()] {
                    var left = [1]
                    let generator = Generator<Int>(pulling: {
                        guard let next = left.popLast() else { throw error }
                        return next
                    })
                    checkEqual(try generator.take(3), [1])
                    checkThrows(error) { try generator.next() }
                    checkEqual(try generator.next(), nil)
                }
            }
        }

        @Test func cancellingInterruptsAWaitingPullAndCleansUpAfterIt() async {
            await everywhere {
                let (log, handle, began) = (Log([]), Locked<Generator<Int>?>(nil), Promise<Void>())
                let generator = Generator<Int>(
                    pulling: {
                        defer { log.append("left") }
                        began.fulfill(())
                        try waitForever()
                        return 1
                    }, cleanUp: { log.append("clean") })
                handle.set(generator)
                co_launch {
                    try began.await()
                    handle.value?.cancel()
                }
                checkEqual(try generator.next(), nil)
                check(generator.isCancelled && generator.isFinished && !co_isCancelled())
                checkEqual(log.value, ["left", "clean"])
            }
        }

        @Test func releasingCleansUpAndAReentrantStepIsMisuse() async {
            await outside {
                var cleanings = 0
                weak var itself: Generator<Int>?
                do {
                    let generator = Generator<Int>(
                        pulling: {
                            checkThrows(CoError.misuse) { try itself?.next() }
                            return 1
                        }, cleanUp: { cleanings += 1 })
                    itself = generator
                    checkEqual(try generator.take(2), [1, 1])
                }
                checkEqual(cleanings, 1)
            }
        }

        @Test func whatIsAtHandSavesAPullUntilACancel() async {
            await outside {
                var (held, pulls): ([Int?], Int) = ([], 0)
                let generator = Generator<Int?>(
                    pulling: {
                        pulls += 1
                        held = [pulls * 10, nil]
                        return pulls
                    }, atHand: { held.popLast() })
                checkEqual(try generator.take(4), [1, nil, 10, 2])
                generator.cancel()
                checkEqual(try generator.take(1), [])
                checkEqual([pulls, held.count], [2, 2])
            }
        }

        @Test func batchesComeOutInOrderUntilACancel() async {
            await outside {
                var left: [[Int?]] = [[4, 5], [], [nil], [1, 2]]
                let generator = Generator(pullingBatches: { left.popLast() })
                checkEqual(try generator.take(4), [1, 2, nil, 4])
                generator.cancel()
                checkEqual(try generator.take(1), [])
            }
        }
    }
}
