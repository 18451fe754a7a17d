import CoTesting
import Foundation
import TestSupport
import Testing

private let local = TaskLocal(wrappedValue: 0)

private actor Turnstile {
    private var isInside = false

    /// None of these awaits can really suspend on this actor, so nobody may come in between.
    func pass() async -> Bool {
        let wasFree = !isInside
        isInside = true
        await stay()
        isInside = false
        return wasFree
    }

    private func stay() async {}
}

/// Correct only because nobody can come between the check and the continuation's closure.
private actor Latch {
    private var isOpen = false
    private var waiters: [() -> Void] = []

    func wait(way: Int) async throws {
        if isOpen { return }
        switch way {
        case 0:
            await withCheckedContinuation { (done: CheckedContinuation<Void, Never>) in waiters.append { done.resume() }
            }
        case 1:
            await withUnsafeContinuation { (done: UnsafeContinuation<Void, Never>) in waiters.append { done.resume() } }
        case 2:
            try await withCheckedThrowingContinuation { (done: CheckedContinuation<Void, any Error>) in
                waiters.append { done.resume() }
            }
        case 3:
            await withTaskCancellationHandler {
                await enlist()
            } onCancel: {
            }
        case 4: await local.withValue(1) { await enlist() }
        default: await staying { await enlist() }
        }
    }

    func open() {
        isOpen = true
        while let waiter = waiters.popLast() { waiter() }
    }

    private func enlist() async {
        await withCheckedContinuation { (done: CheckedContinuation<Void, Never>) in waiters.append { done.resume() } }
    }
}

private nonisolated(nonsending) func staying(_ work: nonisolated(nonsending) () async -> Void) async {
    await work()
}

@Suite struct AsyncCode {
    @Test func everyWayToStartWorkIsInside() async throws {
        let threads = try await asyncOutcomes {
            let threads = Locked<Set<pthread_t>>([])
            let note: @Sendable () -> Void = { threads.withLock { _ = $0.insert(pthread_self()) } }
            let (stream, feed) = AsyncStream.makeStream(of: Int.self)
            async let first: Void = note()
            await Task { note() }.value
            await Task.detached(priority: .background) { note() }.value
            await Task(executorPreference: CoPool.shared) { note() }.value
            await MainActor.run { note() }
            await withDiscardingTaskGroup { $0.addTask { note() } }
            await withCheckedContinuation { done in Task { done.resume() } }
            Task {
                await Task.yield()
                feed.yield(1)
                feed.finish()
            }
            for await _ in stream { note() }
            try await co_async { try co_task { note() }.await() }.value
            await first
            return threads.value.count
        }
        #expect(threads == [1])
    }

    @Test func tasksStartInAnyOrderButTheMainActorKeepsItsOwn() async throws {
        let orders = try await asyncOutcomes {
            let (free, main) = (Locked<[Int]>([]), Locked<[Int]>([]))
            let tasks = (0..<3).flatMap { index in
                [Task { free.append(index) }, Task { @MainActor in main.append(index) }]
            }
            for task in tasks { await task.value }
            return [free.value, main.value]
        }
        #expect(Set(orders.map { $0[0] }).count == 6)
        #expect(Set(orders.map { $0[1] }) == [[0, 1, 2]])
    }

    @Test func actorIsNotInterruptedWhereItCannotBe() async throws {
        let results = try await asyncOutcomes {
            let turnstile = Turnstile()
            async let (first, second) = (turnstile.pass(), Task { await turnstile.pass() }.value)
            return await [first, second]
        }
        #expect(results == [[true, true]])
    }

    @Test(arguments: 0..<6)
    func actorIsNotInterruptedOnItsWayToAContinuation(way: Int) async throws {
        try await exploreAsync {
            let latch = Latch()
            Task { await latch.open() }
            try await latch.wait(way: way)
        }
    }

    /// The optimiser makes one call of the two.
    @Test(.enabled(if: _isDebugAssertConfiguration()))
    func anotherComesBetweenTwoCallsToOneActor() async throws {
        let values = try await asyncOutcomes {
            let counter = Counter()
            await withTaskGroup { group in
                for _ in 0..<2 { group.addTask { if await counter.value < 1 { await counter.increment() } } }
            }
            return await counter.value
        }
        #expect(values == [1, 2])
    }

    @Test func isolationChecksAndTaskLocalsHold() async throws {
        try await local.withValue(7) {
            try await exploreAsync(runs: 20) {
                await Task { @MainActor in MainActor.assertIsolated() }.value
                #expect(await Task { local.get() }.value == 7)
                #expect(await local.withValue(8) { Task.detached { local.get() } }.value != 8)
                try await co_async { try co_onmain { MainActor.assertIsolated() } }.value
            }
        }
    }

    @Test func mainActorOutsideStillRunsWithoutASpuriousSuspension() async throws {
        @MainActor func stay() async {}
        let order = await Task { @MainActor in
            let order = Locked<[Int]>([])
            let other = Task { order.append(2) }
            await stay()
            order.append(1)
            MainActor.assertIsolated()
            await other.value
            try? await Task.sleep(for: .milliseconds(1))
            return order.value
        }.value
        #expect(order == [1, 2])
    }

    @Test func actorSharedWithRealTasksDisturbsNeither() async throws {
        let shared = Counter()
        let real = Task {
            var calls = 0
            while !Task.isCancelled {
                await shared.increment()
                calls += 1
                #expect(Date().timeIntervalSinceReferenceDate > 1e8)
                await Task.yield()
            }
            return calls
        }
        try await exploreAsync(runs: 30) {
            await withTaskGroup { group in
                for _ in 0..<3 { group.addTask { await shared.increment() } }
            }
            #expect(Date().timeIntervalSinceReferenceDate < 1e8)
        }
        real.cancel()
        let calls = try await withAsyncWatchdog { await real.value }
        #expect(await shared.value == calls + 90)
    }
}
