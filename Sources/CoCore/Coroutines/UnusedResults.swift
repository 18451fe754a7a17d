// When a closure that must return Void consists of a call like `co_run { co_launch { … } }`, Swift cannot choose between
// Void and Coroutine for the generic result, and gives up. These narrower twins break the tie.
//
// They must return what the general forms would. One for a body that returns Void would also be chosen for
// `let x = co_run { …; return generic() }`, and make `x` Void. One for Coroutine would be chosen for a body with no
// `return`.

/// `co_run`, for a body that returns an object, such as a launch's handle.
@available(*, noasync, message: "co_run blocks its thread; use `try await co_enter { … }`")
@discardableResult
public func co_run<T: AnyObject>(file: StaticString = #fileID, line: UInt = #line, _ body: () throws -> T) throws -> T {
    try co_run(file: file, line: line) { Wrapped(object: try body()) }.object
}

/// `co_run(on:)`, for a body that returns an object, such as a launch's handle.
@available(*, noasync, message: "co_run blocks its thread; use `try await co_enter { … }`")
@discardableResult
public func co_run<T: AnyObject>(
    on scheduler: any CoroutineScheduler, file: StaticString = #fileID, line: UInt = #line,
    _ body: sending () throws -> sending T
) throws -> sending T {
    handedOver(try SchedulerHandle(scheduler).run(file: file, line: line, body))
}

/// `co_simulate`, for a body that returns an object, such as a launch's handle.
@discardableResult
public func co_simulate<T: AnyObject>(
    seed: UInt64 = 0, file: StaticString = #fileID, line: UInt = #line, _ body: () throws -> T
) throws -> T {
    try co_simulate(seed: seed, file: file, line: line) { Wrapped(object: try body()) }.object
}

/// `co_enter`, for a body that returns an object, such as a launch's handle.
@discardableResult
public nonisolated(nonsending) func co_enter<T: AnyObject>(
    file: StaticString = #fileID, line: UInt = #line, _ body: () throws -> T
) async throws -> T {
    try await enter(file: file, line: line, isolation: #isolation, body)
}

/// Not an object, so that a twin calls the general form and not itself.
private struct Wrapped<T> {
    let object: T
}
