// Only these compilers are known to have this experimental protocol. With any other, `Task.sleep` takes real time.
#if compiler(>=6.3) && !compiler(>=6.4)
    import CCoCore
    @_spi(ExperimentalScheduling) import _Concurrency

    /// Under `co_simulate`, it also makes `Task.sleep` take virtual time. Sendable because its state is guarded.
    final class SimulatedCallingExecutor: CallingExecutor, SchedulingExecutor, @unchecked Sendable {
        /// Closed when the call ends. A cancelled sleep leaves its job behind, which must not hold a timer after that.
        private let call: Chan<Void> = Chan()
        private let latestJobStart: Guarded<ContinuousClock.Instant> = Guarded(.now)

        /// A sleep adds its duration to the real time, which has moved on since. The duration lies between
        /// what is left and what was left when the job started, and the roundest in that range is taken for it.
        func enqueue<C: Clock>(_ job: consuming ExecutorJob, at instant: C.Instant, tolerance: C.Duration?, clock: C) {
            let least: Int64 = (clock.now.duration(to: instant) as? Duration ?? .zero).engineNanoseconds
            let slack: Int64 = latestJobStart.withLock { ContinuousClock.now - $0 }.engineNanoseconds
            let paddings: [Int64] = sequence(first: 1_000_000_000) { $0 > 1 ? $0 / 10 : nil }
                .map { (unit: Int64) in (unit - least % unit) % unit }
            enqueue(UnownedJob(job), after: .nanoseconds(least) + .nanoseconds(paddings.first { $0 <= slack } ?? 0))
        }

        override func run(_ job: UnownedJob, holding serial: UnownedSerialExecutor?) {
            latestJobStart.withLock { $0 = .now }
            super.run(job, holding: serial)
        }

        override func endCall() -> Bool {
            call.close()
            return false
        }

        private func enqueue(_ job: UnownedJob, after delay: Duration) {
            Launch(isDetached: true, name: "Task.sleep").start(
                onEngine: elsewhere,
                .managed { _, _ in
                    _ = try? co_shield { try co_timeout(delay) { try self.call.receive() } }
                    // The job is a Task that prefers no executor. Run on this one, it would leave for Swift's pool.
                    outsideCoroutine { job.runOnNoExecutor() }
                })
        }
    }
#endif
