import CCoCore

/// The Task in which a coroutine's `co_await` calls run. The coroutine runs that Task's jobs on its own stack, and keeps
/// it for the next call, since a new Task costs more than all the rest of a call.
final class CallingTask {
    /// What the coroutine and the Task share. Sendable because the Task touches it only on the coroutine's stack.
    private final class Exchange: @unchecked Sendable {
        /// Set for the length of a call. A Task that is resumed with none ends.
        @exclusivity(unchecked) var work: (() async throws -> Void)?
        @exclusivity(unchecked) var failure: (any Error)?
        /// Set between calls.
        @exclusivity(unchecked) var idle: UnsafeContinuation<Void, Never>?
    }

    private let exchange: Exchange = Exchange()
    private let executor: CallingExecutor
    private let task: Task<Void, Never>

    /// Returns once `work` has ended. The caller is a coroutine that can wait.
    static func call(_ work: @escaping () async throws -> Void, isolation: (any Actor)?) throws {
        let locals: Coroutine.Locals = Coroutine.existingLocals ?? Coroutine.current.unsafelyUnwrapped.locals
        let callingTask: CallingTask = locals.callingTask.take() ?? CallingTask()
        if callingTask.call(work, isolation: isolation) { locals.callingTask = callingTask }
        if let failure = callingTask.exchange.failure.take() { throw failure }
    }

    private init() {
        SwiftRuntime.prepare()
        executor = CallingExecutor.forCallingCode()
        task = Task.detached(executorPreference: executor) { [exchange] in
            while exchange.work != nil {
                do {
                    try await exchange.work?()
                } catch {
                    exchange.failure = error
                }
                exchange.work = nil
                await withUnsafeContinuation { exchange.idle = $0 }
            }
        }
        _ = Unmanaged<AnyObject>.fromOpaque(address).retain()  // released by the link, once it is retired
    }

    deinit {
        exchange.idle.take()?.resume()
        runQueuedJobs()
        cco_task_link_retire(executor.link)
    }

    private var address: UnsafeMutableRawPointer { unsafeBitCast(task, to: UnsafeMutableRawPointer.self) }

    /// Returns whether the Task can serve another call.
    private func call(_ work: @escaping () async throws -> Void, isolation: (any Actor)?) -> Bool {
        let link: OpaquePointer = executor.link
        exchange.work = work
        executor.elsewhere = cco_scheduler_for_jobs()
        cco_task_link_begin(link)
        exchange.idle.take()?.resume()
        var job: UnsafeMutableRawPointer = cco_task_link_take_job(link).unsafelyUnwrapped
        while true {
            run(job, holding: job == address ? isolation.flatMap(heldExecutor) : nil)
            if exchange.idle != nil { break }
            job = cco_task_link_await_job(link)
        }
        let isUncancelled: Bool = cco_task_link_end(link)
        runQueuedJobs()
        return executor.endCall() && isUncancelled && !task.isCancelled
    }

    /// Work that is isolated to the actor that its caller is on needs no hop, as long as the runtime is told so.
    private func heldExecutor(of actor: any Actor) -> UnownedSerialExecutor? {
        let serial: UnownedSerialExecutor = actor.unownedExecutor
        let words: (UnsafeRawPointer?, UInt) = unsafeBitCast(serial, to: (UnsafeRawPointer?, UInt).self)
        return cco_swift_is_on_executor(words.0, words.1) ? serial : nil
    }

    private func run(_ job: UnsafeMutableRawPointer, holding serial: UnownedSerialExecutor?) {
        outsideCoroutine { executor.run(UnownedJob(address: job), holding: serial) }
    }

    private func runQueuedJobs() {
        while let job = cco_task_link_take_job(executor.link) { run(job, holding: nil) }
    }
}
