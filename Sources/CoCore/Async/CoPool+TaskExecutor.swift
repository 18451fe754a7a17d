import CCoCore

/// Tasks that prefer a pool share its threads and its queues with its coroutines, and the two take turns.
extension CoPool: TaskExecutor {
    /// Queues one step of a Task. Any code may call it. Higher priorities go first. A simulation ignores the pool.
    public func enqueue(_ job: consuming ExecutorJob) {
        let scheduler: OpaquePointer = isSimulating ? cco_scheduler_of_thread().unsafelyUnwrapped : raw
        // Not retained: the Task keeps its executor alive.
        UnownedJob(job).submit(to: scheduler, context: Unmanaged.passUnretained(self).toOpaque()) { job, pool in
            UnownedJob(address: job).runSynchronously(on: CoPool.unownedExecutor(at: pool))
        }
    }
}
