import Dispatch

/// A place where coroutines run. Conform to it to run them on an executor of your own.
@preconcurrency
public protocol CoroutineScheduler: Sendable {
    /// Runs `task` exactly once, later or inline. It is called from any thread, each time a coroutine starts or wakes.
    @preconcurrency
    func scheduleTask(_ task: @escaping @Sendable () -> Void)
}

extension CoroutineScheduler {
    /// Takes the calling coroutine to this scheduler, runs `body` there and comes back.
    ///
    /// A cancelled caller does not go; one that is cancelled meanwhile still returns. On a pool or under `co_run`, it
    /// returns to the thread that it left.
    @_disfavoredOverload
    public func await<T>(_ body: sending () throws -> sending T) throws -> sending T {
        handedOver(try SchedulerHandle(self).visit(body))
    }
}

extension DispatchQueue: CoroutineScheduler {
    /// Submits `task` to the queue. Any code may call it.
    @preconcurrency
    public func scheduleTask(_ task: @escaping @Sendable () -> Void) {
        async(execute: task)
    }
}
