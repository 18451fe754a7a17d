import CoTesting
import Glibc
import TestSupport
import Testing

/// Out of line, since the compiler takes `pthread_self` for a constant.
@inline(never) @_optimize(none)
private func currentThread() -> pthread_t { pthread_self() }

private func checkExplorations() async throws {
    _ = try await counterexample { try await exploreAsync(loseAnUpdate) }
    try await exploreAsync(runs: 5) { try await Task { try await Task.sleep(for: .seconds(3600)) }.value }
}

private func checkTasksRun(on pool: CoPool) async throws {
    let worker = try await co_async(on: pool) { currentThread() }.value
    let threads = try await Task.detached {
        let first = currentThread()
        await Counter().increment()
        try await Task.sleep(for: .milliseconds(1))
        await Task.yield()
        return [first, currentThread()]
    }.value
    #expect(threads == [worker, worker])
}

/// Each in a process of its own, since the change is for good.
@Suite struct PoolAsDefaultExecutor {
    @Test func explorationsKeepTheirTasksAndThePoolGetsTheRest() async {
        await #expect(processExitsWith: .success) {
            try await withAsyncWatchdog {
                let pool = CoPool(threads: 1)
                try await checkExplorations()
                try pool.becomeDefaultExecutor()
                try await checkTasksRun(on: pool)
                try await checkExplorations()
                try await checkTasksRun(on: pool)
            }
        }
    }

    @Test func poolCanTakeThePlaceFromInsideAnExploration() async {
        await #expect(processExitsWith: .success) {
            try await withAsyncWatchdog {
                let pool = CoPool(threads: 1)
                try await exploreAsync(runs: 5) {
                    try pool.becomeDefaultExecutor()
                    try await Task { try await Task.sleep(for: .seconds(3600)) }.value
                }
                try await checkTasksRun(on: pool)
            }
        }
    }
}
