import CCoCore

/// Calls async code from a coroutine, which it suspends whenever that code suspends.
///
/// `work` starts at once on the caller's thread, may use the caller's local state, and has ended when this returns or
/// throws. It sees the caller's task-local values. Cancelling the caller, or a deadline around it, cancels the Task
/// that `work` runs in, and `work` decides how that ends. A caller that is cancelled already, or that cannot wait, throws
/// without calling it. Child Tasks run on the caller's pool, or else on ``CoPool/shared``.
public func co_await<T>(_ work: @isolated(any) () async throws -> T) throws -> T {
    try callFromCoroutine(work, isolation: work.isolation)
}

private func callFromCoroutine<T>(_ work: () async throws -> T, isolation: (any Actor)?) throws -> T {
    try noteAwait {
        try cco_checkpoint().check()
        try cco_check_may_wait().check()
        var outcome: Result<T, any Error>?
        func perform() async {
            do {
                outcome = .success(try await work())
            } catch {
                outcome = .failure(error)
            }
        }
        withoutActuallyEscaping(perform) { CallingTask.call($0, isolation: isolation) }
        return try outcome.unsafelyUnwrapped.get()
    }
}
