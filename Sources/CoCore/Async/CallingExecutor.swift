import CCoCore

/// The executor of a ``CallingTask``, and so of its child Tasks too. Sendable because the engine does the locking.
class CallingExecutor: TaskExecutor, @unchecked Sendable {
    final let link: OpaquePointer = cco_task_link_create()
    /// Runs the jobs that the coroutine does not. It is set before each call, when there are none.
    @exclusivity(unchecked) final var elsewhere: OpaquePointer!
    /// Kept because making it looks up a type and a conformance.
    @exclusivity(unchecked) private var unowned: UnownedTaskExecutor!

    init() {
        unowned = UnownedTaskExecutor(ordinary: self)
    }

    static func forCallingCode() -> CallingExecutor {
        #if compiler(>=6.3) && !compiler(>=6.4)
            if isSimulating, Exploration.host == nil { return SimulatedCallingExecutor() }
        #endif
        return CallingExecutor()
    }

    deinit {
        cco_task_link_release(link)
    }

    final func enqueue(_ job: consuming ExecutorJob) {
        let job: UnownedJob = UnownedJob(job)
        if cco_task_link_offer(link, job.address) { return }
        // Not retained: a child Task ends before the call does.
        job.submit(to: elsewhere, context: Unmanaged.passUnretained(self).toOpaque()) { job, executor in
            Unmanaged<CallingExecutor>.fromOpaque(executor.unsafelyUnwrapped).takeUnretainedValue()
                .run(UnownedJob(address: job), holding: nil)
        }
    }

    /// `serial` is an executor that the calling code is on.
    func run(_ job: UnownedJob, holding serial: UnownedSerialExecutor?) {
        if let serial {
            job.runSynchronously(isolatedTo: serial, taskExecutor: unowned)
        } else {
            job.runSynchronously(on: unowned)
        }
    }

    /// Returns whether it can serve another.
    func endCall() -> Bool {
        true
    }
}
