import CCoCore

/// A fixed number of workers that run coroutines. Use ``shared`` unless you need a size or threads of your own.
///
/// A pool promises no order of starts. Its threads start with its first coroutine, use no CPU while idle, and exit once
/// the pool is released and its last coroutine has ended. Sendable because the engine does the locking.
public final class CoPool: CoroutineScheduler, @unchecked Sendable {
    /// The default pool. It is balanced, as ``balanced(threads:)`` describes, and has a worker for each CPU that the
    /// process may use, by its affinity and its control group's quota.
    public static let shared: CoPool = CoPool(raw: cco_pool_shared())

    /// The same pool as ``shared``.
    public static let balanced: CoPool = shared

    let raw: OpaquePointer

    /// Creates a pool that keeps each coroutine on the thread where it started, so one that computes or blocks holds up
    /// the others there. Any code may call it. Fewer than one thread stops the program.
    public convenience init(threads: Int) {
        self.init(raw: cco_pool_create(Self.checked(threads)))
    }

    /// Creates a pool whose coroutines may resume on any of its threads after any wait, except inside `co_pinned`.
    ///
    /// Coroutines that compute spread over the workers, and those that only talk stay together. One that computes or
    /// blocks holds up only itself: the pool borrows more threads for the others, even if `threads` is 1. It borrows
    /// up to 64, or four for each worker if that is more, and each retires after a second without work. A backlog of
    /// long computations takes about one thread for each worker. Any code may call it. Fewer than one thread stops the
    /// program.
    public static func balanced(threads: Int) -> CoPool {
        CoPool(raw: cco_pool_create_balanced(checked(threads)))
    }

    /// For tests: a balanced pool that moves a coroutine at every wait, and its workers between threads all the time.
    package static func restless(threads: Int) -> CoPool {
        CoPool(raw: cco_pool_create_restless(checked(threads)))
    }

    private static func checked(_ threads: Int) -> Int {
        guard threads > 0 else { fatalError("CoPool(threads:) needs at least one thread, but was given \(threads)") }
        return threads
    }

    private init(raw: OpaquePointer) {
        self.raw = raw
    }

    deinit {
        cco_pool_release(raw)
    }

    /// Runs `task` on one of the pool's threads, as if outside a coroutine. Any code may call it.
    @preconcurrency
    public func scheduleTask(_ task: @escaping @Sendable () -> Void) {
        Launch(isDetached: true).start(on: self, .plain { outsideCoroutine(task) })
    }
}
