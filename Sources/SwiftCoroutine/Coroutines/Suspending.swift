import Dispatch

extension CoroutineScheduler {
    /// Takes the calling coroutine to this scheduler, runs `task` there and comes back.
    ///
    /// A cancelled caller does not go, and gets ``CoroutineError/canceled``. What `task` throws comes out unchanged.
    public func await<T>(_ task: () throws -> T) throws -> T {
        let outcome: Result<T, any Error>
        do {
            outcome = try SchedulerHandle(self).visit { Result(catching: task) }
        } catch {
            throw translated(error)
        }
        return try outcome.get()
    }
}

extension Coroutine {
    /// Whether the calling code can suspend. Any code may read it.
    public static var isInsideCoroutine: Bool { current != nil }

    /// Suspends the calling coroutine for at least `time`. Cancelling ends the wait.
    public static func delay(_ time: DispatchTimeInterval) throws {
        try checkCanSuspend()
        do {
            try co_delay(Duration(time))
            try InlineScheduler.leaveTimerThread()
        } catch {
            throw translated(error)
        }
    }

    /// Runs `callback`, and suspends the calling coroutine until the closure that it is given is called with a value.
    ///
    /// Only the first call counts. Cancelling ends the wait; a caller that is cancelled already does not run `callback`.
    public static func await<T>(_ callback: (@escaping @Sendable (T) -> Void) -> Void) throws -> T {
        try checkCanSuspend()
        let answer: CoPromise<T> = CoPromise()
        callback { answer.success($0) }
        return try answer.await()
    }

    /// Suspends the calling coroutine for a callback with no value. Otherwise the same as the form with one.
    public static func await(_ callback: (@escaping @Sendable () -> Void) -> Void) throws {
        try Coroutine.await { (done: @escaping @Sendable (()) -> Void) in callback { done(()) } }
    }

    /// Suspends the calling coroutine for a callback with two values. Otherwise the same as the form with one.
    public static func await<T, N>(_ callback: (@escaping @Sendable (T, N) -> Void) -> Void) throws -> (T, N) {
        try Coroutine.await { (done: @escaping @Sendable ((T, N)) -> Void) in callback { done(($0, $1)) } }
    }

    /// Suspends the calling coroutine for a callback with three values. Otherwise the same as the form with one.
    public static func await<T, N, M>(_ callback: (@escaping @Sendable (T, N, M) -> Void) -> Void) throws -> (T, N, M) {
        try Coroutine.await { (done: @escaping @Sendable ((T, N, M)) -> Void) in callback { done(($0, $1, $2)) } }
    }

    static func checkCanSuspend() throws {
        guard isInsideCoroutine else { throw CoroutineError.calledOutsideCoroutine }
        guard co_isActive() else { throw CoroutineError.canceled }
    }
}

extension Duration {
    init(_ interval: DispatchTimeInterval) {
        self =
            switch interval {
            case .seconds(let count): .seconds(count)
            case .milliseconds(let count): .milliseconds(count)
            case .microseconds(let count): .microseconds(count)
            case .nanoseconds(let count): .nanoseconds(count)
            default: .seconds(Int64.max)
            }
    }
}
