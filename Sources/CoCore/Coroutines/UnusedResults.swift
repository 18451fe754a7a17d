// When a closure that must return Void consists of a call like `co_run { co_launch { … } }`, Swift takes the generic
// result to be both Void and Coroutine, and gives up. These overloads let it drop the result.

/// `co_run`, for a body whose result is not wanted.
@available(*, noasync, message: "co_run blocks its thread; use `try await co_enter { … }`")
public func co_run(file: StaticString = #fileID, line: UInt = #line, _ body: () throws -> Void) throws {
    let _: Void? = try co_run(file: file, line: line) { Optional(try body()) }
}

/// `co_run(on:)`, for a body whose result is not wanted.
@available(*, noasync, message: "co_run blocks its thread; use `try await co_enter { … }`")
public func co_run(
    on scheduler: any CoroutineScheduler, file: StaticString = #fileID, line: UInt = #line,
    _ body: sending () throws -> Void
) throws {
    try SchedulerHandle(scheduler).run(file: file, line: line, body)
}

/// `co_simulate`, for a body whose result is not wanted.
public func co_simulate(
    seed: UInt64 = 0, file: StaticString = #fileID, line: UInt = #line, _ body: () throws -> Void
) throws {
    let _: Void? = try co_simulate(seed: seed, file: file, line: line) { Optional(try body()) }
}

/// `co_enter`, for a body whose result is not wanted.
public nonisolated(nonsending) func co_enter(
    file: StaticString = #fileID, line: UInt = #line, _ body: () throws -> Void
) async throws {
    try await enter(file: file, line: line, isolation: #isolation, body)
}
