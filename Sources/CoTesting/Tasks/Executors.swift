// Only these compilers are known to have these experimental protocols. With any other, co_explore throws `.misuse`.
#if compiler(>=6.3) && !compiler(>=6.4)
    import CCoTesting
    import CoCore
    @_spi(ExperimentalScheduling) @_spi(ExperimentalCustomExecutors) import _Concurrency

    let knowsExecutors: Bool = true

    /// Called before `main`. From then on every job that has no executor of its own comes to one of the two below, which
    /// give an exploration's jobs to it and all others to the executors that they replaced, or to the `CoPool` that has
    /// become the default executor.
    @_cdecl("cct_replace_executors")
    package func replaceExecutors() {
        _createExecutors(factory: Replacements.self)
        DefaultExecutor.isRelayed = true
        let exchange: UnsafeRawPointer = unsafeBitCast(CallExchange.self, to: UnsafeRawPointer.self)
        cct_set_executors(cct_executor(Replacements.mainExecutor), cct_executor(Gate.shared), exchange)
    }

    private enum Replacements: ExecutorFactory {
        static let mainExecutor: any MainExecutor = MainReplacement()
        static let defaultExecutor: any TaskExecutor = DefaultReplacement()
    }

    private protocol Replacement: SchedulingExecutor {
        var original: any Executor { get }
    }

    extension Replacement {
        func enqueue<C: Clock>(_ job: consuming ExecutorJob, after delay: C.Duration, tolerance: C.Duration?, clock: C)
        {
            if cct_is_inside(), let delay = delay as? Duration {
                cct_enqueue_after(UnownedJob(job).pointer, delay.engineNanoseconds)
            } else {
                timekeeper.enqueue(job, after: delay, tolerance: tolerance, clock: clock)
            }
        }

        func enqueue<C: Clock>(_ job: consuming ExecutorJob, at instant: C.Instant, tolerance: C.Duration?, clock: C) {
            if cct_is_inside() {
                enqueue(job, after: clock.now.duration(to: instant), tolerance: tolerance, clock: clock)
            } else {
                timekeeper.enqueue(job, at: instant, tolerance: tolerance, clock: clock)
            }
        }

        private var timekeeper: any SchedulingExecutor {
            guard let timekeeper = original as? any SchedulingExecutor else {
                fatalError("CoTesting does not know this toolchain: its executors keep no time")
            }
            return timekeeper
        }
    }

    private final class DefaultReplacement: TaskExecutor, Replacement {
        let original: any Executor = PlatformExecutorFactory.defaultExecutor

        func enqueue(_ job: consuming ExecutorJob) {
            let job: UnownedJob = UnownedJob(job)
            if !cct_enqueue(job.pointer, CCT_SHARED_THREADS) { job.runOutsideExploration() }
        }
    }

    private final class MainReplacement: MainExecutor, Replacement {
        private let main: any MainExecutor = PlatformExecutorFactory.mainExecutor

        var original: any Executor { main }

        func enqueue(_ job: consuming ExecutorJob) {
            let job: UnownedJob = UnownedJob(job)
            if !cct_enqueue(job.pointer, CCT_MAIN_ACTOR) { main.enqueue(ExecutorJob(job)) }
        }

        func run() throws {
            try main.run()
        }

        func stop() {
            main.stop()
        }

        /// A simulation ignores `on:`, so any of its coroutines may be one that was meant for the main queue.
        func checkIsolated() {
            if !cct_is_inside() { main.checkIsolated() }
        }

        func isIsolatingCurrentContext() -> Bool? {
            cct_is_inside() ? true : main.isIsolatingCurrentContext()
        }
    }

    /// Takes a Task between a run and the real threads. See CCoTesting/hops.c.
    private final class Gate: SerialExecutor {
        static let shared: Gate = Gate()

        func enqueue(_ job: consuming ExecutorJob) {
            let job: UnownedJob = UnownedJob(job)
            if !cct_enqueue(job.pointer, CCT_GATE) { job.runOutsideExploration() }
        }
    }

    extension UnownedJob {
        fileprivate var pointer: UnsafeMutableRawPointer { unsafeBitCast(self, to: UnsafeMutableRawPointer.self) }

        fileprivate func runOutsideExploration() {
            if !DefaultExecutor.take(self) { PlatformExecutorFactory.defaultExecutor.enqueue(ExecutorJob(self)) }
        }
    }

    extension cct_executor {
        fileprivate init(_ executor: any SerialExecutor) {
            self = unsafeBitCast(executor.asUnownedSerialExecutor(), to: cct_executor.self)
        }
    }
#else
    let knowsExecutors: Bool = false

    @_cdecl("cct_replace_executors")
    package func replaceExecutors() {}
#endif
