import CoCore
import Dispatch
import TestSupport
import Testing

private func failing(_ error: any Error = Boom()) -> Generator<Int> {
    co_sequence(Int.self) { yield in
        for number in 1...3 { try yield(number) }
        throw error
    }
}

/// Each call that hands a body's value on.
private let carriers: [String: @Sendable (@escaping @Sendable () -> Int) throws -> Int] = [
    "co_run": { body in try co_run(body) },
    "co_async": { body in try co_async { body() }.await() },
    "co_enter": { body in try co_await { try await co_enter(body) } },
    "co_timeout": { body in try co_timeout(never, body) },
    "co_group": { body in try co_group { _ in body() } },
    "group.async": { body in try co_group { try $0.async { body() }.await() } },
    "group.launch": { body in
        try co_group { group in
            try group.launch { _ = body() }
            return 0
        }
    },
    "co_map": { body in try [0].co_map { _ in body() }[0] },
    "co_pipeline": { body in try [0].co_pipeline(limit: 2) { _ in body() }.next() ?? 0 },
    "scheduler.await": { body in try CoPool.shared.await { body() } },
    "yield": { body in try co_sequence(Int.self) { yield in try yield(body()) }.next() ?? 0 },
    "a generator's end": { body in try co_sequence(Int.self) { _ in _ = body() }.next() ?? 0 },
    "pull": { body in try Generator(pulling: { body() }).next() ?? 0 },
    "co_retry": { body in try co_retry(attempts: 1, backoff: CoBackoff(initial: soon, limit: soon), body) },
    "withResource": { body in try CoResourcePool(limit: 1, make: {}, destroy: { _ in }).withResource { body() } },
]

extension Contract {
    @Suite struct CutLoops {
        @Test func sourcesErrorIsThrownByWhateverWouldHandThePartOn() async {
            await everywhere {
                for (name, carry) in carriers {
                    let outcome = Result { try carry { failing().reduce(0, +) } }
                    checkEqual("\(outcome)", "\(Result<Int, any Error>.failure(Boom()))", name)
                }
            }
        }

        @Test func deadlineThatEndsALoopIsThrownByWhateverWouldHandThePartOn() async {
            await everywhere {
                for (name, carry) in carriers {
                    let outcome = Result {
                        try co_timeout(soon) { try carry { channel(holding: [1, 2, 3]).reduce(0, +) } }
                    }
                    checkEqual("\(outcome)", "\(Result<Int, any Error>.failure(CoError.timedOut))", name)
                }
            }
        }

        @Test func callbacksAndAsyncCodeFailWithItToo() async {
            await everywhere {
                checkThrows(Boom()) { try co_await { failing().reduce(0, +) } }
                checkThrows(Boom()) { try co_blocking { failing().reduce(0, +) }.await() }
                checkThrows(Boom()) { try fulfilled(0).then { failing().reduce($0, +) }.await() }
                let actor = co_actor(of: Int.self, reply: Int.self) { mailbox in
                    for message in mailbox { message.complete(message.value == 0 ? failing().reduce(0, +) : 1) }
                }
                checkThrows(Boom()) { try actor.ask(0) }
                checkEqual(try actor.ask(1), 1)
            }
        }

        @Test func cancelledProducerNeverFulfillsItsPromiseWithAPart() async {
            await everywhere {
                let (scope, numbers) = (CoScope(), channel(holding: [1, 2, 3]))
                let total = co_async(in: scope) { numbers.reduce(0, +) }
                try waitUntil { numbers.count == 0 }
                scope.cancel()
                checkCancelled { try total.await() }
            }
        }

        @Test func nextSuspendingCallThrowsItOnceAndDoesNothing() async {
            await everywhere {
                let box = Chan<Int>(.unbounded)
                let calls: [() throws -> Void] = [
                    co_checkCancellation, co_pause, { try box.send(1) }, { try co_delay(never) },
                    { _ = try fulfilled(1).await() }, { _ = try failing().next() }, { try CoMutex().withLock {} },
                    { try co_select(.otherwise {}) }, { try co_timeout(never, co_pause) },
                ]
                for call in calls {
                    checkEqual(Array(failing()), [1, 2, 3])
                    check(co_isActive())
                    checkThrows(Boom(), call)
                    try co_checkCancellation()
                }
                checkEqual(box.count, 0)
            }
        }

        @Test func outerLoopEndsWithTheErrorOfAnInnerOne() async {
            await everywhere {
                var rounds = 0
                for _ in channel(holding: [1, 2, 3]) { rounds += failing().count { _ in true } / 3 }
                checkEqual(rounds, 1)
                checkThrows(Boom(), co_checkCancellation)
            }
        }

        @Test func shieldHidesItAndNeitherOfTwoIsLost() async {
            await everywhere {
                UnhandledErrors.expect(Boom(id: 2))
                UnhandledErrors.expect(Boom(id: 4))
                _ = Array(failing(Boom(id: 1)))
                try co_shield {
                    try co_delay(soon)
                    _ = Array(failing(Boom(id: 2)))
                }
                checkThrows(Boom(id: 1), co_checkCancellation)
                co_shield { _ = Array(failing(Boom(id: 3))) }
                checkThrows(Boom(id: 3), co_checkCancellation)
                checkThrows(Boom(id: 5)) {
                    try co_timeout(never) {
                        _ = Array(failing(Boom(id: 4)))
                        throw Boom(id: 5)
                    }
                }
            }
        }

        @Test func workThatWouldSaveThePartDoesNotStart() async {
            await everywhere {
                let saved = Locked(0)
                let total = failing().reduce(0, +)
                let saves = (0..<2).map { _ in co_blocking { saved.set(total) } }
                check(saves.allSatisfy { isSame($0.error, Boom()) })
                checkThrows(Boom()) { try saves[0].await() }
                checkThrows(CoError.timedOut) {
                    try co_timeout(soon) {
                        let total = channel(holding: [1]).reduce(0, +)
                        check(co_blocking { saved.set(total) }.wasCancelled)
                    }
                }
                checkEqual(saved.value, 0)
            }
        }

        @Test func outsideACoroutineItIsReportedAndForEachThrowsIt() async {
            await outside {
                checkThrows(Boom()) { try failing().forEach { _ in } }
                checkThrows(Boom()) { try co_timeout(never) { Array(failing()) } }
                UnhandledErrors.expect(Boom(id: 1))
                UnhandledErrors.expect(Boom(id: 2))
                checkEqual(Array(failing(Boom(id: 1))), [1, 2, 3])
                co_shield { _ = Array(failing(Boom(id: 2))) }
            }
        }

        @Test func cancelledActorNeverRepliesWithAPart() async {
            await everywhere {
                let numbers = channel(holding: [1, 2])
                let actor = co_actor(of: Int.self, reply: Int.self) { mailbox in
                    for message in mailbox { message.complete(numbers.reduce(0, +)) }
                }
                let reply = actor.send(0)
                try waitUntil { numbers.count == 0 }
                actor.cancel()
                checkCancelled(reply.await)
            }
        }

        @Test func resourceWhoseMakingWasCutShortIsNotLent() async {
            await everywhere {
                let log = Log([])
                let pool = CoResourcePool(limit: 1) {
                    failing().reduce(0, +)
                } destroy: { _ in
                    log.append("destroyed")
                }
                checkThrows(Boom()) { try pool.withResource { _ in log.append("lent") } }
                checkEqual(log.value, ["destroyed"])
            }
        }
    }
}
