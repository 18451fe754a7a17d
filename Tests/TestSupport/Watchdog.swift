import Foundation

/// Thrown when a test outlasts its real-time limit.
package struct WatchdogExpired: Error, CustomStringConvertible {
    package let description: String
}

/// Long enough for a loaded machine under a sanitizer. Explorations take turns, so one may first wait for all the others,
/// which takes over a minute in a debug build. Only a test that hangs ever waits this long.
/// `COKIT_WATCHDOG_SECONDS` changes it, for a debugger or for a run that is expected to hang.
package let watchdogLimit: Duration = .seconds(
    ProcessInfo.processInfo.environment["COKIT_WATCHDOG_SECONDS"].flatMap { Int($0) } ?? 300)

/// Runs a blocking `body` on a new thread, and throws `WatchdogExpired` if it outlasts `limit`.
///
/// The caller suspends meanwhile, so Swift's cooperative pool stays free. A body that hangs is left behind.
///
/// Swift Testing finds the current test in a task-local value, which the new thread and its coroutines lack.
/// An `#expect` that fails there still fails the run and prints its file and line, but under the name
/// "Test «unknown»". To have the failure listed under its test, throw it, or return the values and check
/// them outside.
package func withWatchdog<Value>(
    _ limit: Duration = watchdogLimit, file: StaticString = #fileID, line: UInt = #line,
    _ body: sending @escaping () throws -> sending Value
) async throws -> sending Value {
    let work: Locked<() throws -> Value> = Locked(body)
    return try await race(against: limit, file: file, line: line) { finish in
        let thread: Thread = Thread { finish(Locked(Result(catching: work.value))) }
        thread.stackSize = 8 << 20
        thread.start()
    }
}

/// Runs an async `body` in a new task, and throws `WatchdogExpired` if it outlasts `limit`.
///
/// The task inherits the current test, so an `#expect` directly inside `body` is listed under it.
package func withAsyncWatchdog<Value: Sendable>(
    _ limit: Duration = watchdogLimit, file: StaticString = #fileID, line: UInt = #line,
    _ body: sending @escaping () async throws -> Value
) async throws -> Value {
    let task: Task<Value, any Error> = Task { try await body() }
    defer { task.cancel() }
    return try await race(against: limit, file: file, line: line) { finish in
        Task { finish(Locked(await task.result)) }
    }
}

private typealias Outcome<Value> = Locked<Result<Value, any Error>>

private func race<Value>(
    against limit: Duration, file: StaticString, line: UInt,
    start: (_ finish: @escaping @Sendable (Outcome<Value>) -> Void) -> Void
) async throws -> sending Value {
    let (outcomes, sink): (AsyncStream<Outcome<Value>>, AsyncStream<Outcome<Value>>.Continuation) =
        AsyncStream.makeStream()
    // Not `Task.sleep`: libdispatch opens a descriptor for it at a time of its own, and some tests count or deny those.
    let isOver: DispatchSemaphore = DispatchSemaphore(value: 0)
    Thread.detachNewThread {
        if isOver.wait(timeout: .now() + limit / .seconds(1)) == .timedOut { sink.finish() }
    }
    defer { isOver.signal() }
    start { sink.yield($0) }
    for await outcome: Outcome<Value> in outcomes {
        nonisolated(unsafe) let value: Value = try outcome.value.get()
        return value
    }
    try Task.checkCancellation()
    throw WatchdogExpired(description: "\(file):\(line): still running after \(limit)")
}
