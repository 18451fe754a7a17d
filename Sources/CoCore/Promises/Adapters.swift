import CCoCore

/// Calls `start`, and suspends the calling coroutine until that calls `done`, from any thread.
///
/// Only the first call counts. If `done` is released unused, it throws ``CoError/abandoned``. Cancelling ends the
/// wait only; a caller that is cancelled already does not call `start`.
public func co_callback<T: Sendable>(_ start: (_ done: @escaping @Sendable (T) -> Void) -> Void) throws -> T {
    try noteAwait {
        try cco_checkpoint().check()
        let state: PromiseState<T> = PromiseState()
        defer { state.cancel() }  // with the waiter gone, a forgotten answer is nobody's error
        do {
            let resolver: Resolver<T> = Resolver(state)
            start { resolver.state.fulfill($0) }
        }
        try state.wait()
        return try state.outcome.get()
    }
}

/// Calls `start`, and suspends the calling coroutine until that calls `done`, from any thread.
///
/// Only the first call counts. If `done` is released unused, it throws ``CoError/abandoned``. Cancelling ends the
/// wait only; a caller that is cancelled already does not call `start`.
public func co_callback(_ start: (_ done: @escaping @Sendable () -> Void) -> Void) throws {
    try co_callback { (done: @escaping @Sendable (()) -> Void) in start { done(()) } }
}

/// Runs work that blocks on one of at most 64 threads kept for that, outside any coroutine. Any code may call it.
///
/// Cancelling the promise keeps work that has not begun from beginning; work that has begun runs to its end.
public func co_blocking<T>(_ work: sending @escaping () throws -> sending T) -> Promise<T> {
    let work: () throws -> T = work
    if isSimulating {
        return co_shield { Launch().promise(on: nil) { try outsideCoroutine(work) } }
    }
    let promise: Promise<T> = Promise()
    let job: UnsafeMutableRawPointer = Callback<Void>.retained { [state = promise.state] in
        if state.isPending { state.conclude(Result(catching: work)) }
    }
    let status: cco_status = cco_blocking_submit({ Callback<Void>.call($0, ()) }, job)
    if !status.succeeded {
        promise.reject(status.error)
        Callback<Void>.call(job, ())  // which only releases it now
    }
    return promise
}

/// Runs `work` in a Swift Task. Any code may call it. Cancelling the promise cancels the Task.
public func co_task<T: Sendable>(_ work: sending @escaping () async throws -> T) -> Promise<T> {
    let promise: Promise<T> = Promise()
    let state: PromiseState<T> = promise.state
    let hold: Guarded<SimulationHold?>? = SimulationHold().map { Guarded($0) }
    let task: Task<Void, Never> = Task {
        do {
            state.fulfill(try await work())
        } catch {
            state.conclude(.failure(error), wasCancelled: Task.isCancelled)
        }
        _ = hold?.withLock { $0.take() }
    }
    state.onCancel { task.cancel() }
    return promise
}
