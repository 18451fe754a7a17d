// Only these compilers are known to have these experimental calls. With any other, Dispatch ends sleeps and yields.
#if compiler(>=6.3) && !compiler(>=6.4)
    import CCoCore
    @_spi(ExperimentalScheduling) @_spi(ExperimentalCustomExecutors) import _Concurrency

    /// `Task.sleep` and `Task.yield` skip the runtime's hook and go straight to its default executor object. Were that
    /// left to Dispatch, each would be a trip to one of its threads and back.
    ///
    /// The runtime replaces the object and its witness table in two stores, so a Task on another thread may pair the old
    /// of one with the new of the other. That is harmless only because neither class has any state: keep it so.
    final class DefaultTimekeeper: TaskExecutor, SchedulingExecutor {
        private enum Factory: ExecutorFactory {
            static var mainExecutor: any MainExecutor { MainActor.executor }
            static let defaultExecutor: any TaskExecutor = DefaultTimekeeper()
        }

        static func checkPlaceIsFree() throws {
            if Task.defaultExecutor === PlatformExecutorFactory.defaultExecutor { return }
            throw CoError.misuse.because("another library has replaced Swift's default executor")
        }

        static func install() {
            _createExecutors(factory: Factory.self)
        }

        func enqueue(_ job: consuming ExecutorJob) {
            _ = DefaultExecutor.take(UnownedJob(job))
        }

        /// The job is a Task of the runtime's own that only wakes the sleeper. The standard library sends no clock here
        /// but its own two, which both count in `Duration`.
        func enqueue<C: Clock>(_ job: consuming ExecutorJob, after delay: C.Duration, tolerance: C.Duration?, clock: C)
        {
            guard let delay = delay as? Duration else { fatalError("CoKit cannot keep the time of \(C.self)") }
            cco_background_call_after(
                delay.engineNanoseconds, { UnownedJob(address: $0).runOnNoExecutor() }, UnownedJob(job).address)
        }

        func enqueue<C: Clock>(_ job: consuming ExecutorJob, at instant: C.Instant, tolerance: C.Duration?, clock: C) {
            enqueue(job, after: clock.now.duration(to: instant), tolerance: tolerance, clock: clock)
        }
    }
#endif
