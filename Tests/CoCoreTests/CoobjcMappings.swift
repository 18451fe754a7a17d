import CoCore
import TestSupport
import Testing

extension Contract {
    /// The rows of docs/porting.md whose answer is not a call of the same name.
    @Suite struct CoobjcMappings {
        @Test func coroutineBehindAGateStartsWhenItIsOpenedOrNever() async {
            await everywhere {
                let (log, gate, shut) = (Log([]), Promise<Void>(), Promise<Void>())
                let resumed = co_launch {
                    try gate.await()
                    log.append("resumed")
                }
                let dropped = co_launch {
                    try shut.await()
                    log.append("dropped")
                }
                try letOthersRun()
                checkEqual(log.value, [])
                gate.fulfill(())
                try resumed.join()
                try dropped.cancelAndJoin()
                checkEqual(log.value, ["resumed"])
            }
        }

        @Test func catchIsTheCancelHandlerOfASendOrAReceive() async {
            await everywhere {
                let (log, unread, silent) = (Log([]), Chan<Int>(), Chan<Int>())
                let calls = [
                    begin { do { try unread.send(1) } catch is CancellationError { log.append("send") } },
                    begin { do { _ = try silent.receive() } catch is CancellationError { log.append("receive") } },
                ]
                checkEqual(log.value, [])
                for call in calls {
                    call.cancel()
                    try call.finish()
                }
                checkEqual(log.value, ["send", "receive"])
                check(unread.tryReceive() == nil && !silent.trySend(1))
            }
        }

        @Test func timeChannelIsADelayACaseOrATick() async {
            await inVirtualTime {
                checkEqual(try elapsed { try co_delay(.seconds(3)) }, .seconds(3))
                let silent = Chan<Int>()
                checkEqual(
                    try elapsed { try co_select(silent.onReceive { _ in }, .after(.seconds(3)) {}) }, .seconds(3))
                let ticks = co_ticks(every: .seconds(3))
                try co_delay(.seconds(1))
                checkEqual(try elapsed { _ = try ticks.next() }, .seconds(2))
            }
        }

        @Test func promiseSaysHowItWasSettled() async {
            await everywhere {
                let cancelled = Promise<Int>()
                cancelled.cancel()
                let promises = [Promise<Int>(), fulfilled(1), rejected(Boom()), cancelled]
                checkEqual(promises.map(\.isPending), [true, false, false, false])
                checkEqual(promises.map(\.isFulfilled), [false, true, false, false])
                checkEqual(promises.map(\.isRejected), [false, false, true, true])
                check(promises[0].error == nil && promises[1].error == nil)
                check(isSame(promises[2].error, Boom()) && isSame(promises[3].error, CancellationError()))
            }
        }

        @Test(arguments: [false, true]) func progressEndsWithItsPromise(fails: Bool) async {
            await inVirtualTime {
                let progress = Chan<Double>(.latest)
                let promise = co_async {
                    for fraction in [0.25, 0.5, 1] {
                        try co_delay(.seconds(1))
                        progress.trySend(fraction)
                    }
                    if fails { throw Boom() }
                    return "done"
                }
                promise.whenComplete(progress.close)
                checkEqual(Array(progress), [0.25, 0.5, 1])
                checkEqual(try? promise.await(), fails ? nil : "done")
            }
        }

        @Test func yieldOfAClosuresResultIsAsLazyAsTheClosureWas() async {
            await everywhere {
                var made = 0
                func make() -> Int {
                    made += 1
                    return made
                }
                let numbers = co_sequence(Int.self) {
                    try yield(make())
                    try yield(fulfilled(make()))
                    try yield { make() }
                }
                checkEqual(made, 0)
                checkEqual([try numbers.next(), made, try numbers.next(), made], [1, 1, 2, 2])
                checkThrows(CoError.typeMismatch) { try numbers.next() }
            }
        }

        @Test func expandableChannelNeverMakesASenderWait() async {
            await outside {
                let channel = Chan<Int>(.unbounded)
                for number in 0..<10_000 { try channel.send(number) }
                checkEqual(try channel.receiveAll(), Array(0..<10_000))
            }
        }
    }
}
