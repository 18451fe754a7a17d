import CCoTesting
import CoCore
import Glibc

/// The body under one schedule, from its start until all that it left behind has been wound up.
/// Sendable because only the exploration's thread touches it, or the watchdog's once that one has stopped.
final class Run: ExplorationHost, @unchecked Sendable {
    enum Body {
        case coroutine(Loan)
        case task(Loan)
        /// For the run that only cancels what the others left waiting.
        case nothing
    }

    static var current: Run? { cct_is_inside() ? Exploration.host as? Run : nil }

    private let body: Body
    private var raw: OpaquePointer!
    private var cause: Failure.Cause?
    private var isJudged: Bool = false
    private var madeNetwork: Network?

    private init(_ body: Body) {
        self.body = body
    }

    /// `seed` is the one with which the search came to this schedule.
    static func perform(_ body: Body, under schedule: Schedule, of search: OpaquePointer, from seed: UInt64) -> Outcome
    {
        let perform: () -> Outcome = { schedule.withPlan(fallback: seed) { Run(body).perform(&$0, of: search) } }
        switch body {
        case .coroutine(let loan), .task(let loan): return loan.reclaiming(after: perform)
        case .nothing: return perform()
        }
    }

    var network: Network {
        let network: Network = madeNetwork ?? Network(run: self)
        madeNetwork = network
        return network
    }

    var simulatedNetwork: any SimulatedNetwork { network }

    var time: Duration { .nanoseconds(cct_run_time(raw)) }

    /// Ordinarily 0.
    func choose(among count: Int) -> Int { Int(cct_run_choose(raw, UInt32(count))) }

    /// Ordinarily false.
    func happens(oneIn rarity: Int) -> Bool { cct_run_happens(raw, UInt32(rarity)) }

    /// Adds a line to the story.
    func note(_ text: String) {
        cct_run_tell(raw, text)
    }

    func run(at site: cco_site, _ body: cco_body, _ context: UnsafeMutableRawPointer) -> cco_status {
        cct_run_nested(site, body, context)
    }

    /// The first failure is the run's. The run still goes on, since cancelling it here would test something else.
    func fail(_ error: any Error) {
        fail(.error(error))
    }

    private func fail(_ cause: Failure.Cause) {
        guard self.cause == nil, !isJudged else { return }
        self.cause = cause
        cct_run_close_record(raw)
    }

    private static func from(_ context: UnsafeMutableRawPointer?) -> Run {
        Unmanaged<Run>.fromOpaque(context.unsafelyUnwrapped).takeUnretainedValue()
    }

    private func perform(_ plan: inout cct_plan, of search: OpaquePointer) -> Outcome {
        let link: Exploration = Exploration(host: self)
        defer { withExtendedLifetime(link) {} }
        begin(&plan, of: search, link: link)
        switch cct_run_play(raw) {
        case CCT_HALT_DEADLOCK: fail(deadlock)
        case CCT_HALT_OUT_OF_STEPS: fail(.tooManySteps)
        case CCT_HALT_STALLED:
            fail(.stopped("a step has computed for \(CCT_LONGEST_STEP_SECONDS) seconds and not ended"))
        default: break
        }
        isJudged = true
        cct_run_close_record(raw)
        let record: cct_record = cct_run_record(raw)
        let failure: Failure? = cause.map { Failure($0, in: raw) }
        cct_run_end(raw) { Run.from($0).madeNetwork?.releaseStandIns() }
        return Outcome(choices: record.choice_count, steps: record.steps_taken, failure: failure)
    }

    private func begin(_ plan: inout cct_plan, of search: OpaquePointer, link: Exploration) {
        let runCoroutine: cco_body = { Run.from($0).runAsCoroutine() }
        let entry: cco_body? = if case .task = body { nil } else { runCoroutine }
        raw = cct_run_begin(
            search, &plan, entry, { Run.from($0).tellLastStory(why: String(cString: $1)) },
            Unmanaged.passUnretained(self).toOpaque(), link.pointer)
        guard case .task(let loan) = body else { return }
        Task {
            do { try await loan.callAsync() } catch { fail(error) }
            if !isJudged { cct_run_end_body(raw) }
        }
    }

    private func runAsCoroutine() -> cco_status {
        guard case .coroutine(let loan) = body else { return CCO_OK }
        do {
            try handingOn(loan.call)
            return CCO_OK
        } catch {
            fail(error)
            return CCO_FAILED
        }
    }

    /// For a process that is about to end. A run that had failed already has the story of that failure.
    private func tellLastStory(why: String) {
        let story: Story = Story(Failure(cause ?? .stopped(why), in: raw))
        let end: [String] = cause == nil ? story.stack.map { "  \($0)" } : ["It had failed before: \(story.error)"]
        let text: String = (story.steps + end).map { "  \($0)\n" }.joined()
        write(STDERR_FILENO, text, text.utf8.count)
    }

    private var deadlock: Failure.Cause {
        let coroutines: UnsafeMutablePointer<CChar> = cct_run_describe(raw)
        defer { free(coroutines) }
        let stuck: [Failure.Step] = (0..<cct_run_record(raw).strand_count).compactMap {
            cct_run_last_step_if_stuck(raw, $0).map { Failure.Step($0.pointee) }
        }
        return .deadlock(coroutines: String(cString: coroutines), others: stuck)
    }
}
