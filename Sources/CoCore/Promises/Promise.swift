import CCoCore

/// A result that comes later, once. Coroutines, Tasks and callbacks can all wait for it.
///
/// Cancelling a waiter (a coroutine, a timeout, a Task or a chained promise) cancels the promise, but only when no other
/// waiter is left. An error that nobody has read when the promise is released goes to ``Coroutine/onUnhandledError``.
public final class Promise<Value>: CoCancellable {
    @usableFromInline package let state: PromiseState<Value>
    /// Whether it may keep other promises alive.
    @usableFromInline let isChained: Bool

    /// Creates a pending promise. Any code may call it.
    @inlinable
    public convenience init() {
        self.init(state: PromiseState(), isChained: false)
    }

    /// Creates a promise and calls `start` at once with the two ways to settle it. Any code may call it.
    ///
    /// If both closures are released unused, the promise fails with ``CoError/abandoned``.
    public convenience init(
        _ start: (
            _ fulfill: @escaping @Sendable (sending Value) -> Void, _ reject: @escaping @Sendable (any Error) -> Void
        ) -> Void
    ) {
        self.init()
        let resolver: Resolver<Value> = Resolver(state)
        start({ resolver.state.fulfill($0) }, { resolver.state.reject($0) })
    }

    @inlinable
    init(state: PromiseState<Value>, isChained: Bool) {
        self.state = state
        self.isChained = isChained
    }

    @inlinable
    deinit {
        if isChained { state.handleWasReleased() }
    }

    /// Settles it with a value, unless it is settled already. Any code may call it, and it never suspends.
    @inlinable
    public func fulfill(_ value: sending Value) {
        state.fulfill(value)
    }

    /// Settles it with an error, unless it is settled already. Any code may call it, and it never suspends.
    public func reject(_ error: any Error) {
        state.reject(error)
    }

    /// Settles it with `CancellationError` and calls its cancel handlers, unless it is settled already.
    /// One for blocking work that has begun stays pending until that ends. Any code may call it, and it never suspends.
    public func cancel() {
        state.cancel()
    }

    /// Calls `handler` if it is cancelled, or has been, as if outside a coroutine. Any code may call it.
    public func onCancel(_ handler: @escaping @Sendable () -> Void) {
        state.onCancel(handler)
    }

    /// Calls back once it is settled or released, as if outside a coroutine. This neither counts as a waiter nor
    /// reads the error. Any code may call it.
    @preconcurrency
    public func whenComplete(_ callback: @escaping @Sendable () -> Void) {
        state.whenComplete(callback)
    }

    /// How it ended, or nil while it is pending. Any code may read it, which counts as handling the error.
    public var result: Result<Value, any Error>? { state.isPending ? nil : state.outcome }

    /// Whether it is not settled yet. Any code may read it.
    public var isPending: Bool { state.isPending }

    /// Whether it has been settled with a value. Any code may read it.
    public var isFulfilled: Bool { !isPending && !isRejected }

    /// Whether it has been settled with an error, as a cancelled one has. Any code may read it.
    public var isRejected: Bool { state.peekFailure() != nil }

    /// Its error, or nil if it has none so far. Any code may read it, which counts as handling the error.
    public var error: (any Error)? { state.takeFailure()?.error }

    /// Suspends the calling coroutine until it is settled. Cancelling the last waiter cancels the promise.
    @inlinable
    public func await() throws -> Value {
        try state.awaitAndNote()
    }

    /// The value, for async code. No thread blocks for it. Cancelling the last waiter cancels the promise.
    @inlinable
    nonisolated(nonsending) public var value: Value {
        get async throws {
            try await state.waitInTask()
            return try state.outcome.get()
        }
    }
}

/// Sendable because its state's lock guards all that changes.
extension Promise: @unchecked Sendable where Value: Sendable {}
