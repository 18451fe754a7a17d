import CoTesting
import Foundation
import TestSupport
import Testing

@Suite struct Crossings {
    @Test func raceIsFoundThroughEachCrossing() async throws {
        let bodies: [@Sendable () throws -> Void] = [
            { try co_await { try await loseAnUpdate() } },
            { try co_task { try await loseAnUpdate() }.await() },
            { try co_await { try await co_enter { try co_await { try await loseAnUpdate() } } } },
            {
                let counter = Counter()
                try co_group { group in
                    for _ in 0..<2 { try group.launch { try co_await { await counter.set(counter.value + 1) } } }
                }
                if try co_await({ await counter.value }) != 2 { throw Boom() }
            },
        ]
        for body in bodies {
            let found = try await counterexample { try await explore(body) }
            #expect(found.error is Boom && found.description.contains("Replay it"), "\(found)")
        }
    }

    @Test func raceBetweenEnteredCoroutinesIsFound() async throws {
        let totals = try await asyncOutcomes {
            let (total, audit) = (Locked(0), Chan<Int>(capacity: 2))
            try await withThrowingDiscardingTaskGroup { group in
                for _ in 0..<2 {
                    group.addTask {
                        try await co_enter {
                            let seen = total.value
                            try audit.send(seen)
                            total.withLock { $0 = seen + 1 }
                        }
                    }
                }
            }
            return total.value
        }
        #expect(totals == [1, 2])
    }

    @Test func timeIsVirtualAcrossThem() async throws {
        try await explore {
            let start = co_now()
            try co_await {
                try await Task.sleep(for: .seconds(100))
                try await co_enter { try co_delay(.seconds(100)) }
            }
            #expect(throws: CoError.timedOut) {
                try co_timeout(.seconds(100)) { try co_await { try await Task.sleep(for: .seconds(9999)) } }
            }
            #expect((.seconds(300) ... .seconds(330)).contains(co_now() - start))
        }
    }

    @Test func poolsAndBlockingWorkStayInside() async throws {
        let threads = try await outcomes {
            let threads = try [
                pthread_self(), co_blocking { pthread_self() }.await(),
                co_async(on: CoPool.shared) { pthread_self() }.await(),
                co_async(on: DispatchQueue.global()) { pthread_self() }.await(),
                co_run(on: CoPool.balanced) { co_pinned { pthread_self() } },
                co_await { @MainActor in pthread_self() },
            ]
            return Set(threads).count
        }
        #expect(threads == [1])
    }

    @Test func deadlockAcrossThemIsReported() async throws {
        let found = try await counterexample {
            try await explore { try co_await { try await co_enter { _ = try Chan<Int>().receive() } } }
        }
        #expect(CoError.deadlock ~= found.error)
    }
}
