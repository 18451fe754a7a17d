import CCoCore

/// The Task in which a coroutine's `co_await` calls run. The coroutine runs that Task's jobs on its own stack, and keeps
/// it for the next call, since a new Task costs more than all the rest of a call.
final class CallingTask {
    private let exchange: CallExchange
    private let executor: CallingExecutor
    private let task: Task<Void, Never>
    /// What has cut a loop in the async code short, during this call.
    private var loopFailure: (any Error)?

    /// Returns once `work` has ended. The caller is a coroutine that can wait.
    static func call(_ work: BorrowedWork, isolation: (any Actor)?) throws {
        if let isolation { try checkThatItCanRun(on: isolation) }
        var kept: CallingTask?
        Coroutine.withExistingLocals { swap(&$0.callingTask, &kept) }
        let callingTask: CallingTask = kept.take() ?? CallingTask()
        let canServeAnother: Bool = callingTask.call(work, isolation: isolation)
        let failure: (any Error)? = callingTask.takeFailure()
        if canServeAnother {
            kept = consume callingTask
            Coroutine.withExistingLocals { swap(&$0.callingTask, &kept) }
            if let kept { Coroutine.current.unsafelyUnwrapped.locals.callingTask = kept }
        }
        if let failure { throw failure }
    }

    /// Work that is isolated to an actor which `co_run` is blocking could never go on after its first suspension.
    private static func checkThatItCanRun(on actor: any Actor) throws {
        if actor === MainActor.shared { return try BlockedMainQueue.check() }
        guard let scheduler = cco_scheduler_current(), scheduler == cco_scheduler_of_thread() else { return }
        if heldExecutor(of: actor) != nil { throw CoError.blockedByRun("its actor") }
    }

    private init() {
        SwiftRuntime.prepare()
        executor = CallingExecutor.forCallingCode()
        exchange = CallExchange(link: executor.link)
        task = Task.detached(executorPreference: executor, priority: .inherited) { [exchange] in
            await exchange.serve(by: BorrowedWork.caller)
        }
        _ = Unmanaged<AnyObject>.fromOpaque(address).retain()  // released by the link, once it is retired
        _ = cco_task_link_take_job(executor.link)  // the Task, which each call starts by running
    }

    deinit {
        run(address, holding: nil)
        runQueuedJobs()
        cco_task_link_retire(executor.link)
    }

    private var address: UnsafeMutableRawPointer { unsafeBitCast(task, to: UnsafeMutableRawPointer.self) }

    /// Returns whether the Task can serve another call.
    private func call(_ work: BorrowedWork, isolation: (any Actor)?) -> Bool {
        let link: OpaquePointer = executor.link
        exchange.work = work
        executor.elsewhere = cco_scheduler_for_jobs()
        let isMonitored: Bool = cco_may_block()
        executor.suitsActors = isMonitored || isSimulating
        cco_task_link_begin(link, isMonitored)
        var next: UnsafeMutableRawPointer? = address
        while let job = next {
            run(job, holding: isolation.flatMap(Self.heldExecutor))
            next = cco_task_link_await_job(link)
        }
        let isUncancelled: Bool = cco_task_link_end(link)
        runQueuedJobs()
        return executor.endCall() && isUncancelled && !task.isCancelled
    }

    /// Work that is isolated to the actor that its caller is on needs no hop, as long as the runtime is told so.
    private static func heldExecutor(of actor: any Actor) -> UnownedSerialExecutor? {
        let serial: UnownedSerialExecutor = actor.unownedExecutor
        let words: (UnsafeRawPointer?, UInt) = unsafeBitCast(serial, to: (UnsafeRawPointer?, UInt).self)
        return cco_swift_is_on_executor(words.0, words.1) ? serial : nil
    }

    private func run(_ job: UnsafeMutableRawPointer, holding serial: UnownedSerialExecutor?) {
        do {
            try handingOnOutside { executor.run(UnownedJob(address: job), holding: serial) }
        } catch {
            if loopFailure == nil { loopFailure = error } else { Coroutine.reportOvertaken(error) }
        }
    }

    private func takeFailure() -> (any Error)? {
        guard let thrown = exchange.failure.take() else { return loopFailure.take() }
        if let pending = loopFailure.take() { Coroutine.reportOvertaken(pending) }
        return thrown
    }

    private func runQueuedJobs() {
        while let job = cco_task_link_take_job(executor.link) { run(job, holding: nil) }
    }
}
