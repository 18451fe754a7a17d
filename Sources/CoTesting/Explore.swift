import CCoTesting
@_exported import CoCore
import Foundation

/// Runs `body` as a coroutine under many schedules, in virtual time, and throws a ``CoCounterexample`` for the first
/// that fails.
///
/// A run fails if the body throws, an error goes unhandled, an expectation or an XCTest assertion fails, nothing can
/// run, or it takes more than a million steps. The body must start afresh each time. It runs some more times after a
/// failure, while the schedule is made simpler. `COKIT_SEED` in the environment turns the call into `co_replay`.
///
/// - Parameters:
///   - runs: How many schedules to try.
///   - seed: Decides which. The same seed tries the same ones.
///   - body: The test.
public func co_explore(runs: Int = 200, seed: UInt64 = 0, _ body: @Sendable () throws -> Void) throws {
    try explore(Search(runs: runs, from: seed), body)
}

/// Runs `body` as a Task under many schedules, by the same rules as the form that takes a coroutine's body.
///
/// The Tasks that it starts, actors, the main actor, locks, queues, sleeps and clocks are all inside the simulation.
public func co_explore(runs: Int = 200, seed: UInt64 = 0, _ body: @Sendable () async throws -> Void) async throws {
    try await explore(Search(runs: runs, from: seed), body)
}

/// Runs `body` as a coroutine under the schedule of a counterexample, and throws that counterexample again.
///
/// It returns normally if the body no longer fails there.
public func co_replay(_ seed: UInt64, _ body: @Sendable () throws -> Void) throws {
    try explore(Search(replaying: seed), body)
}

/// Runs `body` as a Task under the schedule of a counterexample, and throws that counterexample again.
///
/// It returns normally if the body no longer fails there.
public func co_replay(_ seed: UInt64, _ body: @Sendable () async throws -> Void) async throws {
    try await explore(Search(replaying: seed), body)
}

private func explore(_ search: Search, _ body: @Sendable () throws -> Void) throws {
    try withoutActuallyEscaping(body) { (body: @escaping @Sendable () throws -> Void) in
        let loan: Loan = Loan(body)
        defer { withExtendedLifetime(body) {} }
        let done: DispatchSemaphore = DispatchSemaphore(value: 0)
        nonisolated(unsafe) var failure: (any Error)?  // The semaphore orders the two accesses.
        Task(executorPreference: OwnThread.shared) {
            do { try await perform(search, on: .coroutine(loan)) } catch { failure = error }
            done.signal()
        }
        done.wait()
        if let failure { throw failure }
    }
}

private func explore(_ search: Search, _ body: @Sendable () async throws -> Void) async throws {
    try await withoutActuallyEscaping(body) { (body: @escaping @Sendable () async throws -> Void) in
        let loan: Loan = Loan(body)
        defer { withExtendedLifetime(body) {} }
        let task: Task<Void, any Error> = Task(executorPreference: OwnThread.shared) {
            try await perform(search, on: .task(loan))
        }
        try await withTaskCancellationHandler {
            try await task.value
        } onCancel: {
            task.cancel()
        }
    }
}

private func perform(_ search: Search, on body: Run.Body) async throws {
    guard knowsExecutors, cct_task_layout_is_known() else {
        throw CoError.misuse.because("CoTesting does not know this toolchain's executors or Tasks; it needs Swift 6.3")
    }
    cct_catch_xctest_failures()
    try await FailedExpectation.failRuns { try search.perform(on: body) }
}
