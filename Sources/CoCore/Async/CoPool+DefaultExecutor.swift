import CCoCore
import Synchronization

extension CoPool {
    /// Makes this pool run every Task that prefers no executor, in place of Swift's own pool, until the process ends.
    ///
    /// That covers `Task { }`, the Tasks of libraries, and actors that have no executor of their own. `MainActor` stays
    /// where it is. Tasks of higher priority go first, and the lower still get a turn now and then. Any code may call it;
    /// a Task that is running or queued already comes over after its next suspension.
    ///
    /// A second call on the same pool does nothing. It throws `CoError.misuse` if another pool or another library has
    /// taken that place, or if the Swift runtime does not offer it, and `CoError.outOfResources` if no thread can start.
    /// Tasks then run where they did.
    public func becomeDefaultExecutor() throws {
        try DefaultExecutor.install(self)
    }
}

/// The pool that stands in for Swift's own.
package enum DefaultExecutor {
    /// Set before `main` by CoTesting, which has taken the runtime's executors and must see each job first. It passes on
    /// those that are not an exploration's.
    package nonisolated(unsafe) static var isRelayed: Bool = false

    private static let owner: Guarded<CoPool?> = Guarded(nil)
    /// The owner's, which is never released.
    private nonisolated(unsafe) static let scheduler: Atomic<OpaquePointer?> = Atomic(nil)

    static func install(_ pool: CoPool) throws {
        try owner.withLock { owner in
            if owner === pool { return }
            guard owner == nil else { throw CoError.misuse.because("another CoPool is the default executor already") }
            #if compiler(>=6.3) && !compiler(>=6.4)
                if !isRelayed { try DefaultTimekeeper.checkPlaceIsFree() }
            #endif
            try cco_default_executor_prepare(pool.raw).check()
            // Release: pairs with the acquire in `take`.
            scheduler.store(pool.raw, ordering: .releasing)
            if !isRelayed { try takeOverFromRuntime() }
            owner = pool
        }
    }

    private static func takeOverFromRuntime() throws {
        let status: cco_status = cco_swift_set_enqueue_hook { job, _ in
            _ = DefaultExecutor.take(UnownedJob(address: job))
        }
        guard status.succeeded else {
            scheduler.store(nil, ordering: .relaxed)
            throw status.error
        }
        #if compiler(>=6.3) && !compiler(>=6.4)
            DefaultTimekeeper.install()
        #endif
    }

    /// Queues the job, even from inside a simulation. Returns false if no pool is the default executor.
    package static func take(_ job: UnownedJob) -> Bool {
        guard let pool = scheduler.load(ordering: .acquiring) else { return false }
        job.submit(to: pool, context: nil) { job, _ in UnownedJob(address: job).runOnNoExecutor() }
        return true
    }
}
