import CoCore
import Dispatch
import TestSupport
import Testing

extension Contract {
    /// What a generator does to its consumer when it does not wait, and when it ends early.
    @Suite struct GeneratorEndings {
        @Test func stepThatDoesNotWaitNeverSuspendsItsConsumer() async {
            await on([.run, .serialQueue]) {
                let (othersRan, ready) = (Locked(false), channel(holding: Array(1...6000)))
                let generators: [Generator<Int>] = [
                    co_sequence(Int.self) { yield in for number in 1...3000 { try yield(number) } },
                    co_sequence(Int.self) { yield in for _ in 1...3000 { try yield(ready.receive()) } },
                    Generator(pulling: { ready.count > 0 ? try ready.receive() : nil }),
                ]
                co_launch { othersRan.set(true) }
                for generator in generators { checkEqual(generator.count { _ in true }, 3000) }
                check(!othersRan.value)
            }
        }

        @Test func loopThatAlsoMakesSuspendingCallsStillLetsOthersRun() async {
            await on([.run]) {
                let (othersRan, box) = (Locked(false), Chan<Int>(.latest))
                co_launch { othersRan.set(true) }
                for number in co_sequence(
                    Int.self,
                    { yield in
                        while true {
                            try box.send(1)
                            try yield(1)
                        }
                    })
                {
                    try box.send(number)
                    if othersRan.value { break }
                }
            }
        }

        @Test func deadlineEndsAnEndlessLoopThatNeverWaits() async {
            await inRealTime {
                @Sendable func endless() -> Generator<Int> {
                    co_sequence(Int.self) { yield in while true { try yield(1) } }
                }
                let loops: [Body] = [
                    { for _ in endless() {} },
                    { for _ in Generator(pulling: { 1 }) {} },
                    { _ = try co_sequence(Int.self) { _ in for _ in endless() {} }.next() },
                    { _ = try co_sequence(Int.self) { _ in while true { try co_checkCancellation() } }.next() },
                    { _ = try [0].co_map { _ in for _ in endless() {} } },
                ]
                for loop in loops { checkThrows(CoError.timedOut) { try co_timeout(soon, loop) } }
            }
        }

        @Test func generatorThatADeadlineHasUnwoundDoesNotLookFinished() async {
            await everywhere {
                for scheduler in [nil, CoPool.shared] {
                    let body: @Sendable (Yield<Int>) throws -> Void = { yield in
                        try yield(1)
                        try? waitForever()
                    }
                    let generator = scheduler.map { co_sequence(Int.self, on: $0, body) } ?? co_sequence(Int.self, body)
                    checkEqual(try generator.next(), 1)
                    while !generator.isCancelled {
                        checkThrows(CoError.timedOut) { try co_timeout(soon, generator.next) }
                    }
                    for _ in 0..<2 { checkThrows(CoError.abandoned, generator.next) }
                    checkThrows(CoError.abandoned) { try co_timeout(never) { Array(generator) } }
                    generator.cancel()
                    checkEqual(try generator.next(), nil)
                }
            }
        }

        @Test func unwindingBodyMayWaitUnderAShieldAndOutlastsItsGroups() async {
            await everywhere {
                for (scheduler, cancels) in [(nil, false), (nil, true), (CoPool.shared, false), (CoPool.shared, true)] {
                    let log = Log([])
                    let body: @Sendable (Yield<Int>) throws -> Void = { yield in
                        defer { log.append("flushed \(co_shield { (try? co_delay(soon)) != nil })") }
                        let pages = Chan<Int>()
                        try co_group { group in
                            try group.launch {
                                defer { log.append("member \(co_shield { (try? co_delay(soon)) != nil })") }
                                for page in 1... { try pages.send(page) }
                            }
                            for page in pages { try yield(page) }
                        }
                    }
                    do {
                        let pages = scheduler.map { co_sequence(Int.self, on: $0, body) } ?? co_sequence(Int.self, body)
                        checkEqual(try pages.take(2), [1, 2])
                        if cancels { pages.cancel() }
                        checkEqual(log.value.count, cancels ? 2 : 0)
                        withExtendedLifetime(pages) {}
                    }
                    checkEqual(log.value, ["member true", "flushed true"])
                }
            }
        }

        @Test func generatorReleasedOutsideACoroutineStillEndsItsMembers() async {
            await outside {
                let (started, ended) = (Promise<Void>(), Promise<Void>())
                do {
                    let pages = co_sequence(Int.self) { yield in
                        try co_group(on: CoPool.shared) { group in
                            try group.launch {
                                defer { ended.fulfill(()) }
                                started.fulfill(())
                                try waitForever()
                            }
                            try started.await()
                            try yield(1)
                        }
                    }
                    checkEqual(try co_run { try co_shield { try pages.next() } }, 1)
                }
                try co_run { try ended.await() }
            }
        }

        @Test func nextThatRacesWithCancelNeverThrows() async {
            await on([.run, .balanced]) {
                for _ in 0..<20_000 {
                    nonisolated(unsafe) let numbers = co_sequence(Int.self) { yield in
                        while true { try yield(1) }
                    }
                    _ = try numbers.next()
                    DispatchQueue.global().async { numbers.cancel() }
                    for _ in 0..<200 where try numbers.next() == nil { break }
                }
            }
        }
    }
}
