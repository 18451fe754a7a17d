import CoCore
import Dispatch
import TestSupport
import Testing

private final class Unshared {
    var count = 0
}

private actor Counter {
    var count = 0

    func bump() -> Int {
        count += 1
        return count
    }

    func bumpInCrossings(times: Int) async throws {
        for _ in 0..<times {
            try await co_enter {
                count += 1
                try co_pause()
                try co_await {
                    await Task.yield()
                    preconditionIsolated()
                    count += 1
                }
                preconditionIsolated()
                count += 1
            }
        }
    }

    /// Another call gets in while the coroutine waits, and never while it runs.
    func bumpAroundWaits(until gate: Promise<Void>) async throws -> Int {
        try await co_enter {
            preconditionIsolated()
            count += 1
            try gate.await()
            preconditionIsolated()
            try co_pause()
            try DispatchQueue.global().await {}
            let thread = threadID()
            try co_await {
                checkEqual(threadID(), thread)
                count += 1
                try await Task.sleep(for: soon)
                preconditionIsolated()
            }
            preconditionIsolated()
            return count
        }
    }
}

private func nest(_ depth: Int, _ innermost: Body) throws {
    if depth == 0 { return try innermost() }
    try co_await { try await co_enter { try nest(depth - 1, innermost) } }
}

extension Contract {
    @Suite struct Crossings {
        @Test func awaitIsACallThatStartsOnTheCallersThread() async {
            await everywhere {
                let state = Unshared()
                var calls = 0
                for round in 1...3 {
                    let result = try co_await {
                        calls += 1
                        try await Task.sleep(for: soon)
                        state.count += 1
                        return state
                    }
                    check(result === state)
                    checkEqual([calls, state.count], [round, round])
                }
                checkThrows(Boom()) { try co_await { throw Boom() } }
                check(isSame(co_getError(), Boom()))
            }
            await on([.run, .pool, .simulation]) {
                let thread = threadID()
                let counter = Counter()
                try co_await {
                    checkEqual(threadID(), thread)
                    checkEqual(await counter.bump(), 1)
                    await Task.yield()
                    checkEqual(threadID(), thread)
                }
            }
        }

        @Test func enterIsACallThatStartsOnTheCallersThread() async {
            await inTask {
                let state = Unshared()
                let thread = threadID()
                let result = try await co_enter {
                    checkEqual(threadID(), thread)
                    try co_delay(soon)
                    state.count = try (1...3).co_map { $0 }.reduce(0, +)
                    return state
                }
                check(result === state && state.count == 6)
                await #expect(throws: Boom()) { try await co_enter { throw Boom() } }
            }
        }

        @Test func crossingsRefuseBeforeTheyStart() async {
            await everywhere { try whileCancelled { checkCancelled { try co_await { fail("called") } } } }
            await outside { checkThrows(CoError.outsideCoroutine) { try co_await { fail("called") } } }
            await on([.globalQueue]) {
                checkThrows(CoError.misuse) { try co_pinned { try co_await { fail("called") } } }
            }
            await inTask {
                withUnsafeCurrentTask { $0?.cancel() }
                await #expect(throws: CancellationError.self) { try await co_enter { fail("called") } }
            }
        }

        @Test func asyncCodeIsOutsideItsCoroutine() async {
            await everywhere {
                try co_await {
                    check(Coroutine.current == nil)
                    checkThrows(CoError.outsideCoroutine) { try waitForever() }
                }
            }
        }

        @Test func deadlineCancelsTheTaskAndTheNextCallIsFresh() async {
            await everywhere {
                for _ in 0..<2 {
                    checkThrows(CoError.timedOut) {
                        try co_timeout(soon) { try co_await { try await Task.sleep(for: never) } }
                    }
                    check(try co_await { !Task.isCancelled })
                    try co_await { withUnsafeCurrentTask { $0?.cancel() } }
                    check(try co_await { !Task.isCancelled })
                }
            }
            await inRealTime {
                _ = try? co_timeout(soon) { try co_await { while !Task.isCancelled { await Task.yield() } } }
            }
        }

        @Test func cancellationReachesAsyncCodeThatNeverSuspends() async {
            await inRealTime {
                let started = Promise<Void>()
                let spinner = co_launch(on: CoPool(threads: 1)) {
                    try co_await {
                        started.fulfill(())
                        while !Task.isCancelled {}
                    }
                }
                try started.await()
                try spinner.cancelAndJoin()
            }
        }

        @Test func cancelledCallerStillWaitsForTheWorkAndKeepsItsValue() async {
            await everywhere {
                let gate = Locked<UnsafeContinuation<Int, Never>?>(nil)
                let call = begin { try co_await { await withUnsafeContinuation { gate.set($0) } } }
                try waitUntil { gate.value != nil }
                call.cancel()
                try letOthersRun()
                check(call.isWaiting)
                gate.value?.resume(returning: 7)
                checkEqual(try call.finish(), 7)
            }
        }

        @Test func shieldHidesCancellationFromTheTask() async {
            await everywhere {
                try whileCancelled { try co_shield { try co_await { try await Task.sleep(for: soon) } } }
            }
        }

        @Test func crossingsNestDeeplyWithValuesAndDeadlinesPassingThrough() async {
            await everywhere {
                try Bound.$label.withValue("deep") {
                    try nest(300) {
                        try co_delay(soon)
                        checkEqual(Bound.label, "deep")
                    }
                }
                checkEqual(try co_await { Bound.label }, "none")
                checkThrows(CoError.timedOut) { try co_timeout(.milliseconds(20)) { try nest(30, waitForever) } }
                checkThrows(CoError.timedOut) { try nest(3) { try co_timeout(soon) { try nest(3, waitForever) } } }
            }
        }

        @Test func wakeAndCancellationPassThroughThousandsOfCrossings() async {
            await everywhere {
                let innermost = Promise<Void>()
                let call = begin {
                    try nest(isSanitized ? 100 : 3000) {
                        try co_delay(soon)
                        innermost.fulfill(())
                        try waitForever()
                    }
                }
                try innermost.await()
                call.cancel()
                checkCancelled { try call.finish() }
            }
        }

        @Test func deadlineEndsAnEnteredCoroutineWhoseTaskIsAChild() async {
            await everywhere {
                checkThrows(CoError.timedOut) {
                    try co_timeout(soon) {
                        try co_await {
                            async let child: Void = co_enter { try nest(2, waitForever) }
                            try await child
                        }
                    }
                }
            }
        }

        @Test func coroutineOnAnySchedulerCallsTheMainActorAndGoesOnWhereItWas() async {
            await inRealTime {
                let answer = try co_await { @MainActor in
                    try await Task.sleep(for: soon)
                    return try await co_enter {
                        try co_delay(soon)
                        MainActor.preconditionIsolated()
                        return 7
                    }
                }
                checkEqual(answer, 7)
                let queue = MarkedQueue()
                try queue.queue.await {
                    try co_await { await MainActor.run { check(!queue.isCurrent) } }
                    check(queue.isCurrent)
                }
            }
        }

        @Test func asyncCodeThatNeverSuspendsStarvesNoCoroutine() async {
            await on([.run, .serialQueue]) {
                let other = co_launch { try co_delay(soon) }
                while !other.isFinished { try co_await {} }
                let another = co_launch { try co_delay(soon) }
                try co_await { while !another.isFinished { await Task.yield() } }
            }
        }

        @Test func childTasksSeeTheValuesAndShareAnActor() async {
            await everywhere {
                let counter = Counter()
                let sum = try Bound.$number.withValue(1) {
                    try co_await {
                        async let first = Bound.number
                        return await withTaskGroup { group in
                            for _ in 0..<50 { group.addTask { await counter.bump() * Bound.number } }
                            return await group.reduce(0, +)
                        } + first
                    }
                }
                checkEqual(sum, 1276)
                _ = try (0..<20).co_map { _ in for _ in 0..<50 { _ = try co_await { await counter.bump() } } }
                checkEqual(try co_await { await counter.count }, 1050)
            }
        }

        @Test func sleepTakesVirtualTimeInASimulation() async {
            await inVirtualTime {
                checkEqual(try elapsed { try co_await { try await Task.sleep(for: .seconds(3600)) } }, .seconds(3600))
                checkEqual(
                    try elapsed { try co_await { try await Task.sleep(nanoseconds: 7_000_000_000) } }, .seconds(7))
                let cut = elapsed { try? co_timeout(.seconds(5)) { try co_await { try await Task.sleep(for: never) } } }
                checkEqual(cut, .seconds(5))
            }
        }

        @Test func enteredCoroutineKeepsItsActor() async {
            await inTask {
                let counter = Counter()
                let gate = Promise<Void>()
                async let total = counter.bumpAroundWaits(until: gate)
                while await counter.count == 0 { await Task.yield() }
                checkEqual(await counter.bump(), 2)
                gate.fulfill(())
                checkEqual(try await total, 3)
            }
        }

        @Test func crossingsFromManyTasksNeverOverlapOnTheirActor() async {
            await inTask {
                let counter = Counter()
                try await withThrowingTaskGroup { group in
                    for pool in [nil, nil, CoPool.shared, CoPool.balanced(threads: 2)] {
                        group.addTask(executorPreference: pool) { try await counter.bumpInCrossings(times: 200) }
                    }
                    try await group.waitForAll()
                }
                checkEqual(await counter.count, 4 * 200 * 3)
            }
        }

        @Test func enteredCoroutineKeepsTheMainActor() async {
            await inTask { @MainActor in
                try await co_enter {
                    try co_delay(soon)
                    MainActor.preconditionIsolated()
                    try co_await {
                        try await Task.sleep(for: soon)
                        MainActor.preconditionIsolated()
                    }
                    checkEqual(try co_onmain { 1 }, 1)
                    MainActor.preconditionIsolated()
                }
            }
        }

        @Test func manyEnteredCoroutinesWaitWithoutHoldingThreads() async {
            await inTask {
                let arrivals = Chan<Void>()
                let gate = Promise<Void>()
                try await withThrowingTaskGroup { group in
                    for _ in 0..<200 {
                        group.addTask {
                            try await co_enter {
                                try arrivals.send(())
                                try gate.await()
                            }
                        }
                    }
                    checkEqual(try await co_enter { try arrivals.receive(count: 200).count }, 200)
                    gate.fulfill(())
                    try await group.waitForAll()
                }
            }
        }

        @Test func childrenOfAnEnteredCoroutineUseTheTasksPoolAndMayOutlastIt() async {
            await inTask {
                let gate = Promise<Void>()
                let (thread, child) = try await withTaskExecutorPreference(CoPool(threads: 1)) {
                    try await co_enter {
                        let child = co_async {
                            try gate.await()
                            return threadID()
                        }
                        return (threadID(), child)
                    }
                }
                gate.fulfill(())
                checkEqual(try await child.value, thread)
            }
        }

        @Test func cancellingTheTaskCancelsTheCoroutineAndItsChildren() async {
            await inTask {
                let child = Promise<Promise<Void>>()
                let task = Task {
                    try await co_enter {
                        child.fulfill(co_async { try waitForever() })
                        try waitForever()
                    }
                }
                let waiting = try await child.value
                task.cancel()
                await #expect(throws: CancellationError.self) { try await task.value }
                await #expect(throws: CancellationError.self) { try await waiting.value }
            }
        }

        @Test func cancelRacesWithEveryStepOfACrossing() async {
            await inRealTime {
                let counter = Counter()
                for round in 0..<100 {
                    let caller = co_launch(on: CoPool.shared) {
                        while true {
                            _ = try co_await { await counter.bump() }
                            try nest(2) { try co_pause() }
                        }
                    }
                    try co_delay(.microseconds(round))
                    try caller.cancelAndJoin()
                }
            }
        }

        @Test func asyncLoopThatNeverHasToWaitStillMeetsItsDeadline() async {
            @Sendable func sendForever(crossings: Int) throws {
                if crossings > 0 { try co_await { try await co_enter { try sendForever(crossings: crossings - 1) } } }
                let latest = Chan<Int>(.latest)
                while true { try latest.send(1) }
            }
            let loops: [@Sendable () async throws -> Void] = [
                { while true { try await co_enter {} } },
                { for try await _ in Generator(pulling: { 1 }).values {} },
                { while true { try await Chan<Int>(capacity: 1).sendAsync(1) } },
                {
                    let ready = Chan<Int>(capacity: 1)
                    ready.trySend(1)
                    for try await value in ready.values { ready.trySend(value) }
                },
                {
                    let settled = Promise<Void>()
                    settled.fulfill(())
                    while true { try await settled.value }
                },
                { try await co_enter { try sendForever(crossings: 5) } },
            ]
            await on([.run, .pool]) {
                for loop in loops {
                    checkThrows(CoError.timedOut) { try co_timeout(soon) { try co_await { try await loop() } } }
                }
            }
            await inTask {
                let pool = CoPool(threads: 1)
                for loop in loops {
                    let spinner = Task(executorPreference: pool) { try await loop() }
                    try await co_async(on: pool) { try co_delay(soon) }.value
                    spinner.cancel()
                    _ = await spinner.result
                }
            }
        }
    }
}
