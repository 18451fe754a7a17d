import CCoCore

/// Calls `start`, and suspends the calling coroutine until that calls `done`, from any thread.
///
/// Only the first call counts. If `done` is released unused, it throws ``CoError/abandoned``. Cancelling ends the
/// wait only; a caller that is cancelled already does not call `start`.
@inlinable
public func co_callback<T: Sendable>(_ start: (_ done: @escaping @Sendable (T) -> Void) -> Void) throws -> T {
    try noteAwait {
        try cco_checkpoint().check()
        let state: PromiseState<T> = PromiseState()
        defer { if state.isPending { state.cancel() } }  // with the waiter gone, a forgotten answer is nobody's error
        do {
            let resolver: Resolver<T> = Resolver(state)
            start { resolver.state.fulfill($0) }
        }
        return try state.awaitValue()
    }
}

/// Calls `start`, and suspends the calling coroutine until that calls `done`, from any thread.
///
/// Only the first call counts. If `done` is released unused, it throws ``CoError/abandoned``. Cancelling ends the
/// wait only; a caller that is cancelled already does not call `start`.
public func co_callback(_ start: (_ done: @escaping @Sendable () -> Void) -> Void) throws {
    try co_callback { (done: @escaping @Sendable (()) -> Void) in start { done(()) } }
}
