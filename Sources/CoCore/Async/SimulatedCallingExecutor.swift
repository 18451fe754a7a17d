// Only these compilers are known to have this experimental protocol. With any other, `Task.sleep` takes real time.
#if compiler(>=6.3) && !compiler(>=6.4)
    import CCoCore
    @_spi(ExperimentalScheduling) import _Concurrency

    /// Under `co_simulate`, it also makes `Task.sleep` take virtual time. Sendable because its state is guarded.
    final class SimulatedCallingExecutor: CallingExecutor, SchedulingExecutor, @unchecked Sendable {
        /// Closed when the call ends. A cancelled sleep leaves its job behind, which must not hold a timer after that.
        private let call: Chan<Void> = Chan()
        /// Known before the Task first reads a clock.
        private let isClockVirtual: Bool = VirtualClock.isSwifts

        func enqueue<C: Clock>(_ job: consuming ExecutorJob, at instant: C.Instant, tolerance: C.Duration?, clock: C) {
            guard isClockVirtual else {
                fatalError("co_simulate cannot time Task.sleep in a program that links the C library statically")
            }
            enqueue(job, after: clock.now.duration(to: instant), tolerance: tolerance, clock: clock)
        }

        func enqueue<C: Clock>(_ job: consuming ExecutorJob, after delay: C.Duration, tolerance: C.Duration?, clock: C)
        {
            let (job, delay): (UnownedJob, Duration) = (UnownedJob(job), delay as? Duration ?? .zero)
            let launch: Launch = Launch(isDetached: true)
            let sleeper: OpaquePointer = launch.create(
                name: "Task.sleep",
                .managed { _, _ in
                    _ = try? co_shield { try co_timeout(delay) { try self.call.receive() } }
                    // The job is a Task that prefers no executor. Run on this one, it would leave for Swift's pool.
                    outsideCoroutine { job.runOnNoExecutor() }
                })
            launch.start(sleeper, onEngine: elsewhere)
        }

        override func endCall() -> Bool {
            call.close()
            return false
        }
    }
#endif
