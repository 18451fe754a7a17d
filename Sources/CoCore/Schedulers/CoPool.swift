import CCoCore

/// A fixed number of threads that run coroutines. A coroutine stays on the thread where it started.
///
/// A pool promises no order of starts. Its threads start with its first coroutine, use no CPU while idle, and exit once
/// the pool is released and its last coroutine has ended. Sendable because the engine does the locking.
public final class CoPool: CoroutineScheduler, @unchecked Sendable {
    /// A pool with a thread for each CPU that the process may use, by its affinity and its control group's quota.
    public static let shared: CoPool = CoPool(raw: cco_pool_shared())

    let raw: OpaquePointer

    /// Creates a pool. Any code may call it. Fewer than one thread stops the program.
    public convenience init(threads: Int) {
        guard threads > 0 else { fatalError("CoPool(threads:) needs at least one thread, but was given \(threads)") }
        self.init(raw: cco_pool_create(threads))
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
