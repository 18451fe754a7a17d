import CoCore
import Dispatch
import TestSupport
import Testing

/// Counts up from zero and logs each step, and its own end.
private func counter(_ log: Log, on scheduler: (any CoroutineScheduler)? = nil) -> Generator<Int> {
    let body: @Sendable (Yield<Int>) throws -> Void = { yield in
        defer { log.append("unwound") }
        for number in 0... {
            log.append("\(number)")
            try yield(number)
        }
    }
    guard let scheduler else { return co_sequence(Int.self, body) }
    return co_sequence(Int.self, on: scheduler, body)
}

/// Lets a body reach its own generator, or another thread cancel it.
private typealias Handle = Locked<Generator<Int>?>

extension Contract {
    @Suite struct Generators {
        @Test func nothingRunsBeforeItIsAskedFor() async {
            await everywhere {
                for scheduler in [nil, DispatchQueue.global()] {
                    let log = Log([])
                    let generator = counter(log, on: scheduler)
                    checkEqual(try generator.take(0), [])
                    try letOthersRun()
                    checkEqual(log.value, [])
                    checkEqual(try generator.take(2), [0, 1])
                    try letOthersRun()
                    checkEqual(log.value, ["0", "1"])
                }
            }
        }

        @Test func needsNoCoroutineAndRunsOnItsConsumersThread() async {
            await outside {
                let generator = co_sequence(ObjectIdentifier.self) { yield in
                    checkThrows(CoError.outsideCoroutine) { try waitForever() }
                    try yield(threadID())
                }
                checkEqual(try generator.next(), threadID())
                check(!generator.isFinished)
                for _ in 0..<2 { checkEqual(try generator.next(), nil) }
                check(generator.isFinished)
            }
        }

        @Test func bodyMayAwaitWhenTheConsumerIsACoroutine() async {
            await everywhere {
                let inner = co_sequence(Int.self) {
                    try co_delay(soon)
                    try yield(co_async { 1 })
                    try yield(co_async { 2 }.await())
                    checkThrows(Boom()) { try yield(rejected(Boom())) }
                }
                let outer = co_sequence(Int.self) { for value in inner { try yield(value * 10) } }
                checkEqual(Array(outer), [10, 20])
            }
        }

        @Test func eachStepRunsOnTheGivenScheduler() async {
            await on(Venue.placed) {
                let marked = MarkedQueue()
                let generator = co_sequence(Bool.self, on: marked.queue) {
                    for _ in 0..<3 {
                        try yield(marked.isCurrent)
                        try co_pause()
                    }
                }
                checkEqual(generator.map { $0 && !marked.isCurrent }, [true, true, true])
            }
        }

        @Test func errorIsRethrownOnce() async {
            await everywhere {
                let generators = [
                    co_sequence(Int.self) { () in throw Boom() },
                    co_sequence(Int.self, on: CoPool.shared) { () in throw Boom() },
                ]
                for generator in generators {
                    checkThrows(Boom()) { try generator.next() }
                    check(try generator.next() == nil && generator.isFinished)
                }
            }
        }

        @Test func freeYieldWorksFromAnyDepthAndChecksItsType() async {
            @Sendable func walk(_ depth: Int) throws {
                if depth > 0 { try walk(depth - 1) }
                try yield(depth)
            }
            await outside {
                let generator = co_sequence(Int.self) {
                    checkThrows(CoError.typeMismatch) { try yield("text") }
                    try walk(50)
                }
                checkEqual(Array(generator), Array(0...50))
                checkThrows(CoError.misuse) { try yield(1) }
            }
        }

        @Test func freeYieldAcceptsWhatTheElementTypeCanHold() async {
            await outside {
                let optionals = co_sequence(Int?.self) {
                    try yield(1)
                    try yield(Int?.none)
                }
                checkEqual(Array(optionals), [1, nil])
                checkEqual(try co_sequence(Any.self) { try yield("text") }.next() as? String, "text")
            }
        }

        @Test func yieldParamIsTheArgumentOfTheNextBeingServed() async {
            await everywhere {
                let echo: Body = { while true { try yield(co_getYieldParam() as? Int ?? -1) } }
                for generator in [co_sequence(Int.self, echo), co_sequence(Int.self, on: CoPool.shared, echo)] {
                    checkEqual(
                        [try generator.next(with: 1), try generator.next(), try generator.next(with: 3)], [1, -1, 3])
                }
                check(co_getYieldParam() == nil)
            }
        }

        @Test func cancellingOrReleasingUnwindsTheBody() async {
            await outside {
                let log = Log([])
                let cancelled = counter(log)
                checkEqual(try cancelled.next(), 0)
                cancelled.cancel()
                checkEqual(try cancelled.next(), nil)
                check(cancelled.isFinished)
                checkEqual(try counter(log).next(), 0)
                counter(log).cancel()
                checkEqual(log.value, ["0", "unwound", "0", "unwound"])
            }
        }

        @Test func releasingAGeneratorOnASchedulerUnwindsItsBody() async {
            await everywhere {
                let log = Log([])
                checkEqual(try counter(log, on: DispatchQueue.global()).next(), 0)
                try waitUntil { log.value == ["0", "unwound"] }
            }
        }

        @Test func generatorHasItsOwnCancellation() async {
            let body: Body = {
                let (handle, states) = (Handle(nil), Locked<[Bool]>([]))
                let generator = co_sequence(Int.self) { () in
                    states.append(co_isActive())
                    handle.value?.cancel()
                    states.append(co_isActive())
                }
                handle.set(generator)
                checkEqual(try generator.next(), nil)
                checkEqual(states.value, [true, false])
                check(!co_isCancelled())
                handle.set(nil)
            }
            await outside("thread", body)
            await everywhere(body)
        }

        @Test func nextReturnsWhenTheGeneratorIsCancelledMeanwhile() async {
            await everywhere {
                for isRemote in [false, true] {
                    let waiting = Promise<Void>()
                    let body: Body = {
                        waiting.fulfill(())
                        try waitForever()
                    }
                    let handle = Handle(
                        isRemote ? co_sequence(Int.self, on: CoPool.shared, body) : co_sequence(Int.self, body))
                    let consumer = begin {
                        check((try? handle.value?.next()) == nil)
                        check(co_isActive())
                    }
                    try waiting.await()
                    handle.value?.cancel()
                    try consumer.finish()
                    check(handle.value?.isFinished == true)
                }
            }
        }

        @Test func consumersCancellationCancelsAWaitingBody() async {
            await everywhere {
                for isRemote in [false, true] {
                    let (waiting, unwound) = (Promise<Void>(), Locked(false))
                    let body: Body = {
                        defer { unwound.set(true) }
                        waiting.fulfill(())
                        checkCancelled { try waitForever() }
                        try co_shield { try co_delay(soon) }
                        try co_checkCancellation()
                    }
                    let consumer = begin {
                        let generator =
                            isRemote ? co_sequence(Int.self, on: CoPool.shared, body) : co_sequence(Int.self, body)
                        checkCancelled { try generator.next() }
                        check(unwound.value && generator.isFinished)
                    }
                    try waiting.await()
                    consumer.cancel()
                    try consumer.finish()
                }
            }
        }

        @Test func consumersDeadlineCancelsAWaitingBody() async {
            await inVirtualTime {
                let generator = co_sequence(Int.self) { () in try waitForever() }
                checkThrows(CoError.timedOut) { try co_timeout(soon) { try generator.next() } }
                check(generator.isFinished && co_isActive())
            }
        }

        @Test func consumersDeadlineBetweenStepsLeavesTheGeneratorAlone() async {
            await inVirtualTime {
                let generator = counter(Log([]))
                checkThrows(CoError.timedOut) {
                    try co_timeout(soon) {
                        checkEqual(try generator.next(), 0)
                        try waitForever()
                    }
                }
                checkEqual(try generator.next(), 1)
            }
        }

        @Test func timeoutInTheBodyCountsAcrossYieldAndSparesTheConsumer() async {
            await inVirtualTime {
                let generator = co_sequence(String.self) { yield in
                    checkThrows(CoError.timedOut) {
                        try co_timeout(.seconds(1)) {
                            try yield("inside")
                            try co_pause()
                        }
                    }
                    try yield("after")
                }
                checkEqual(try generator.next(), "inside")
                checkEqual(try elapsed { try co_delay(.seconds(2)) }, .seconds(2))
                checkEqual(try generator.next(), "after")
            }
        }

        @Test func timeoutInTheBodyIsSeenWithNoCoroutineAround() async {
            await outside {
                let generator = co_sequence(Int.self) { yield in
                    try co_timeout(soon) {
                        while co_isActive() {}
                        try co_checkCancellation()
                    }
                }
                checkThrows(CoError.timedOut) { try generator.next() }
            }
        }

        @Test func reentrantNextIsMisuse() async {
            await everywhere {
                let (handle, gate) = (Handle(nil), Promise<Int>())
                handle.set(
                    co_sequence(Int.self) { yield in
                        checkThrows(CoError.misuse) { try handle.value?.next() }
                        try yield(gate.await())
                    })
                let first = begin { try handle.value?.next() }
                checkThrows(CoError.misuse) { try handle.value?.next() }
                gate.fulfill(1)
                checkEqual(try first.finish(), 1)
                handle.set(nil)
            }
        }

        @Test func yieldOutsideItsOwnBodyIsMisuse() async {
            await outside {
                let escaped = Locked<Yield<Int>?>(nil)
                let useEscaped: Body = { checkThrows(CoError.misuse) { try escaped.value?(0) } }
                do {
                    let generator = co_sequence(Int.self) { yield in
                        escaped.set(yield)
                        _ = try co_sequence(Int.self, useEscaped).next()
                        try yield(1)
                    }
                    checkEqual(try generator.next(), 1)
                    try useEscaped()
                    checkEqual(try generator.next(), nil)
                }
                // A new generator may get the address of the one that has gone.
                try useEscaped()
                checkEqual(try co_sequence(Int.self, useEscaped).next(), nil)
            }
        }
    }
}
