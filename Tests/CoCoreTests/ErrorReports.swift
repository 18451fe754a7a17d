import CoCore
import Dispatch
import TestSupport
import Testing

extension Contract {
    /// Rules 5 and 6. The harness fails any test whose unhandled errors differ from those that it announces.
    @Suite struct ErrorReports {
        @Test func errorFromALaunchedBodyIsReported() async {
            await everywhere {
                UnhandledErrors.expect(Boom(), from: "thrower")
                try co_launch(name: "thrower") { throw Boom() }.join()
            }
        }

        @Test func errorFromAForLoopInALaunchedBodyIsReported() async {
            await everywhere {
                UnhandledErrors.expect(Boom(), from: "looper")
                try co_launch(name: "looper") {
                    let generator = co_sequence(Int.self) { yield in
                        try yield(1)
                        throw Boom()
                    }
                    checkEqual(Array(generator), [1])
                }.join()
            }
        }

        @Test func errorFromAForLoopOverAChannelIsReported() async {
            await outside {
                UnhandledErrors.expect(CoError.outsideCoroutine)
                checkEqual(Array(channel(holding: [1, 2])), [1, 2])
            }
        }

        @Test func errorInAPromiseReleasedUnreadIsReported() async {
            await everywhere {
                for id in 1...3 { UnhandledErrors.expect(Boom(id: id)) }
                _ = rejected(Boom(id: 1))
                _ = co_async { () -> Int in throw Boom(id: 2) }
                rejected(Boom(id: 3)).then { $0 + 1 }.then { $0 + 1 }
            }
        }

        @Test func errorThatTakePutOffIsReportedIfNobodyAsksAgain() async {
            await outside {
                UnhandledErrors.expect(Boom())
                let generator = co_sequence(Int.self) { yield in
                    try yield(1)
                    throw Boom()
                }
                checkEqual(try generator.take(2), [1])
            }
        }

        @Test func failedMessageThatNobodyWaitsForIsReported() async {
            await everywhere {
                for id in 1...4 { UnhandledErrors.expect(Boom(id: id)) }
                let gate = Promise<Void>()
                let actor = co_actor(of: Int.self) { mailbox in
                    try gate.await()
                    for message in mailbox { message.fail(Boom(id: message.value)) }
                }
                try actor.tell(1)
                actor.send(2)
                actor.send(3).cancel()
                let asker = begin { try actor.ask(4) }
                asker.cancel()
                checkCancelled { try asker.finish() }
                gate.fulfill(())
            }
        }

        @Test func errorThatWasReadIsNotReported() async {
            await everywhere {
                checkThrows(Boom()) { try rejected(Boom()).await() }
                checkThrows(Boom()) { try rejected(Boom()).result?.get() }
                checkEqual(try rejected(Boom()).recover { _ in 1 }.await(), 1)
                checkEqual(try co_batch_await([rejected(Boom())]).count, 1)
                try co_select(rejected(Boom()).onResult { _ in })
                rejected(Boom()).catch { _ in }
            }
        }

        @Test func cancellationIsReportedOnlyFromCodeThatWasNotCancelled() async {
            await everywhere {
                try co_launch_now { try waitForever() }.cancelAndJoin()
                try co_launch_now { for _ in Chan<Int>() {} }.cancelAndJoin()
                Promise<Int>().cancel()

                UnhandledErrors.expect(CancellationError(), from: "bystander")
                let promise = Promise<Int>()
                promise.cancel()
                try co_launch(name: "bystander") { _ = try promise.await() }.join()
            }
        }

        @Test func otherErrorsFromCancelledCodeAreReported() async {
            await everywhere {
                UnhandledErrors.expect(Boom(id: 1))
                try co_launch_now { do { try waitForever() } catch { throw Boom(id: 1) } }.cancelAndJoin()
            }
        }

        @Test func errorThrownAfterItsPromiseWasCancelledIsReported() async {
            await everywhere {
                UnhandledErrors.expect(Boom())
                let started = Promise<Void>()
                let promise = co_async {
                    started.fulfill(())
                    do { try waitForever() } catch { throw Boom() }
                }
                try started.await()
                promise.cancel()
            }
        }

        @Test func unreadAbandonedReplyIsNotReported() async {
            await everywhere {
                let actor = co_actor(of: Int.self, reply: Int.self) { mailbox in for _ in mailbox {} }
                actor.send(1)
                actor.close()
                try actor.join()
            }
        }

        @Test func forgottenCallbackIsAbandoned() async {
            await everywhere {
                checkThrows(CoError.abandoned) { try co_callback { (_: @escaping @Sendable (Int) -> Void) in } }
                let kept = Locked<(@Sendable () -> Void)?>(nil)
                let waiter = begin { try co_callback { (done: @escaping @Sendable () -> Void) in kept.set(done) } }
                check(waiter.isWaiting)
                kept.set(nil)
                checkThrows(CoError.abandoned) { try waiter.finish() }
            }
        }

        @Test func promiseIsAbandonedOnlyWhenBothClosuresAreGone() async {
            await withEachWaiter { waiter in
                let keptFulfill = Locked<(@Sendable (Int) -> Void)?>(nil)
                let keptReject = Locked<(@Sendable (any Error) -> Void)?>(nil)
                let promise = Promise<Int> { fulfill, reject in
                    keptFulfill.set { fulfill($0) }
                    keptReject.set(reject)
                }
                let attempt = waiter.wait(for: promise)
                keptFulfill.set(nil)
                check(promise.isPending)
                keptReject.set(nil)
                checkThrows(CoError.abandoned) { try attempt.finish() }
            }
        }

        @Test func forgottenMessageIsAbandoned() async {
            await everywhere {
                let actor = co_actor(of: Int.self, reply: Int.self) { mailbox in for _ in mailbox {} }
                checkThrows(CoError.abandoned) { try actor.ask(1) }
                checkThrows(CoError.abandoned) { try actor.send(2).await() }
            }
        }
    }
}
