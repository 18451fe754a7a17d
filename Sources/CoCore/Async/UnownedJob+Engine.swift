import CCoCore

extension UnownedJob {
    /// For a step of a Task, it is that Task's.
    var address: UnsafeMutableRawPointer { unsafeBitCast(self, to: UnsafeMutableRawPointer.self) }

    init(address: UnsafeMutableRawPointer) {
        self = unsafeBitCast(address, to: UnownedJob.self)
    }

    /// As Swift's own pool runs it. Only then can a Task take a free actor without being queued.
    func runOnNoExecutor() {
        runSynchronously(on: unsafeBitCast((0, 0), to: UnownedSerialExecutor.self))
    }

    /// The runtime's own jobs may have no priority, which is a raw value of 0.
    private var enginePriority: cco_priority_level {
        switch priority.rawValue {
        case TaskPriority.high.rawValue...: CCO_PRIORITY_HIGH
        case 0, TaskPriority.medium.rawValue...: CCO_PRIORITY_DEFAULT
        case TaskPriority.low.rawValue...: CCO_PRIORITY_LOW
        default: CCO_PRIORITY_BACKGROUND
        }
    }

    /// Has a pool or a simulation call `run` with the job's address and `context`.
    func submit(to scheduler: OpaquePointer, context: UnsafeMutableRawPointer?, _ run: cco_job_body) {
        let status: cco_status = cco_swift_job_submit(scheduler, enginePriority, run, address, context)
        // An executor has no way to refuse a job, and a Task that lost one would hang.
        if !status.succeeded { fatalError("CoKit cannot run a Task: \(status.error)") }
    }
}

extension TaskExecutor {
    /// The executor that was given as a job's context.
    @inline(__always)
    static func unownedExecutor(at context: UnsafeMutableRawPointer?) -> UnownedTaskExecutor {
        Unmanaged<Self>.fromOpaque(context.unsafelyUnwrapped)._withUnsafeGuaranteedRef { $0.asUnownedTaskExecutor() }
    }
}
