// When a closure that must return Void consists of a call like `co_run { co_launch { … } }`, Swift cannot decide which of
// the two closures drops the value, and gives up. These twins drop it themselves, which settles it. Everywhere else Swift
// prefers the original, because that leaves fewer arguments to their defaults.

/// `co_run`, where no result is wanted. Swift picks it by itself, so `noResult` is never written.
@available(*, noasync, message: "co_run blocks its thread; use `try await co_enter { … }`")
public func co_run<T>(noResult: Void = (), file: StaticString = #fileID, line: UInt = #line, _ body: () throws -> T)
    throws
{
    let _: T = try co_run(file: file, line: line, body)
}

/// `co_run(on:)`, where no result is wanted. Swift picks it by itself, so `noResult` is never written.
@available(*, noasync, message: "co_run blocks its thread; use `try await co_enter { … }`")
public func co_run<T>(
    noResult: Void = (), on scheduler: any CoroutineScheduler, file: StaticString = #fileID, line: UInt = #line,
    _ body: sending () throws -> sending T
) throws {
    let _: T = try SchedulerHandle(scheduler).run(file: file, line: line, body)
}

/// `co_simulate`, where no result is wanted. Swift picks it by itself, so `noResult` is never written.
public func co_simulate<T>(
    noResult: Void = (), seed: UInt64 = 0, file: StaticString = #fileID, line: UInt = #line, _ body: () throws -> T
) throws {
    let _: T = try co_simulate(seed: seed, file: file, line: line, body)
}

/// `co_enter`, where no result is wanted. Swift picks it by itself, so `noResult` is never written.
public nonisolated(nonsending) func co_enter<T>(
    noResult: Void = (), file: StaticString = #fileID, line: UInt = #line, _ body: () throws -> T
) async throws {
    let _: T = try await enter(file: file, line: line, isolation: #isolation, body)
}
