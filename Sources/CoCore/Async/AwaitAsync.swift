import CCoCore

/// Calls async code from a coroutine, which it suspends whenever that code suspends.
///
/// `work` starts at once on the caller's thread, may use the caller's local state, and has ended when this returns or
/// throws. It has the caller's priority and task-local values. Cancelling the caller, or a deadline around it, cancels the Task
/// that `work` runs in, and `work` decides how that ends. A caller that is cancelled already, or that cannot wait, throws
/// without calling it. Child Tasks run on the caller's pool, or else on ``CoPool/shared``.
@inlinable
public func co_await<T>(_ work: @isolated(any) () async throws -> T) throws -> T {
    try resultOfCall(to: work, isolation: work.isolation)
}

/// The result comes back to the code that lent `work` its state, so it need not be Sendable.
@inlinable
func resultOfCall<T>(to work: () async throws -> T, isolation: (any Actor)?) throws -> T {
    try withSlot(for: T.self) { result in
        try call(work, isolation: isolation, into: result, by: store)
        return result.move()
    }
}

/// Code that touches memory after an await first hops to its executor, which is dear for a Task that prefers one, even
/// if it is there already. A plain function that is passed as an async one runs wherever it is called.
@inlinable
func call<T>(
    _ work: () async throws -> T, isolation: (any Actor)?, into result: UnsafeMutablePointer<T>,
    by store: (UnsafeMutablePointer<T>, consuming T) async -> Void
) throws {
    try callFromCoroutine(isolation: isolation) { try await store(result, work()) }
}

@inlinable
func store<T>(at slot: UnsafeMutablePointer<T>, _ value: consuming T) {
    slot.initialize(to: value)
}

/// Out of line, so that to the optimizer `work` is in use for the whole of the call.
@usableFromInline @inline(never)
func callFromCoroutine(isolation: (any Actor)?, _ work: () async throws -> Void) throws {
    try noteAwait {
        try cco_checkpoint().check()
        try cco_check_may_wait().check()
        try CallingTask.call(BorrowedWork(work), isolation: isolation)
    }
}
