import CCoCore

/// The executor of a ``CallingTask``, and so of its child Tasks too. Sendable because the engine does the locking.
class CallingExecutor: TaskExecutor, @unchecked Sendable {
    final let link: OpaquePointer = cco_task_link_create()
    /// Runs the jobs that the coroutine does not. It is set before each call, when there are none.
    @exclusivity(unchecked) final var elsewhere: OpaquePointer!
    @exclusivity(unchecked) final var suitsActors: Bool = false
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

    /// The executor of the `co_await` call that the calling Task runs, or is a child of.
    static var current: CallingExecutor? {
        guard let preferred = withUnsafeCurrentTask(body: { $0?.unownedTaskExecutor }) else { return nil }
        let (object, _): (UnsafeRawPointer?, UInt) = unsafeBitCast(preferred, to: (UnsafeRawPointer?, UInt).self)
        return object.flatMap { Unmanaged<AnyObject>.fromOpaque($0).takeUnretainedValue() as? CallingExecutor }
    }

    deinit {
        cco_task_link_release(link)
    }

    final func enqueue(_ job: consuming ExecutorJob) {
        let job: UnownedJob = UnownedJob(job)
        if cco_task_link_offer(link, job.address) { return }
        // The job that serves an actor runs the other Tasks that call that actor too,
        // for as long as they like, so it goes to a pool where that holds nobody up. It may outlast the call.
        let servesActor: Bool = !cco_job_is_task(job.address)
        let pool: OpaquePointer = servesActor && !suitsActors ? cco_pool_shared() : elsewhere
        job.submit(to: pool, context: Unmanaged.passRetained(self).toOpaque()) { job, executor in
            Unmanaged<CallingExecutor>.fromOpaque(executor.unsafelyUnwrapped).takeRetainedValue()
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
