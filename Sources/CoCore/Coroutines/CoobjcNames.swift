import Dispatch

/// How an awaited promise ended, as coobjc's `await` gives it.
public enum Resolution<T> {
    /// With a value.
    case fulfilled(T)
    /// With an error.
    case rejected(any Error)
}

extension Resolution: Sendable where T: Sendable {}

/// coobjc's name for `co_launch(on: queue)`.
@discardableResult
public func co_launch_onqueue(
    _ queue: DispatchQueue, file: StaticString = #fileID, line: UInt = #line,
    _ body: sending @escaping () throws -> Void
) -> Coroutine {
    co_launch(on: queue, file: file, line: line, body)
}

/// Launches as `co_launch` does, but if the caller is on the scheduler that the coroutine gets, the body runs at once,
/// until it first waits. Any code may call it.
@discardableResult
public func co_launch_now(
    file: StaticString = #fileID, line: UInt = #line, _ body: sending @escaping () throws -> Void
) -> Coroutine {
    Launch(timing: .atOnce, file: file, line: line).start(on: nil, .plain(body))
}

/// coobjc's name for `co_sequence(type, on: queue)`.
public func co_sequence_onqueue<T: Sendable>(
    _ queue: DispatchQueue, _ type: T.Type, file: StaticString = #fileID, line: UInt = #line,
    _ body: sending @escaping () throws -> Void
) -> Generator<T> {
    co_sequence(type, on: queue, file: file, line: line, body)
}

/// coobjc's name for `co_sequence(type, on: queue)`, with a typed `yield`.
public func co_sequence_onqueue<T: Sendable>(
    _ queue: DispatchQueue, _ type: T.Type, file: StaticString = #fileID, line: UInt = #line,
    _ body: sending @escaping (Yield<T>) throws -> Void
) -> Generator<T> {
    co_sequence(type, on: queue, file: file, line: line, body)
}

/// coobjc's name for `co_actor(of:reply:on:)`.
public func co_actor_onqueue<M: Sendable, R: Sendable>(
    _ queue: DispatchQueue, of type: M.Type, reply: R.Type, file: StaticString = #fileID, line: UInt = #line,
    _ body: sending @escaping (Mailbox<M, R>) throws -> Void
) -> CoActor<M, R> {
    co_actor(of: type, reply: reply, on: queue, file: file, line: line, body)
}

/// coobjc's name for `co_actor(of:on:)`.
public func co_actor_onqueue<M: Sendable>(
    _ queue: DispatchQueue, of type: M.Type, file: StaticString = #fileID, line: UInt = #line,
    _ body: sending @escaping (Mailbox<M, Void>) throws -> Void
) -> CoActor<M, Void> {
    co_actor(of: type, on: queue, file: file, line: line, body)
}

/// coobjc's name for `yield` of a plain value. A promise is yielded as it is, not awaited.
public func yield_val<T>(_ value: T) throws {
    try yieldChecked(value)
}

/// coobjc's `await`: waits for the promise and returns how it ended. It throws only when the wait itself fails, as
/// when the calling coroutine is cancelled.
public func `await`<T>(promise: Promise<T>) throws -> Resolution<T> {
    try noteAwait { try promise.state.wait() }
    return switch promise.state.outcome {
    case .success(let value): .fulfilled(value)
    case .failure(let error): .rejected(error)
    }
}

/// coobjc's name for `channel.receive()`.
public func `await`<T>(channel: Chan<T>) throws -> sending T {
    try co_await(channel)
}
