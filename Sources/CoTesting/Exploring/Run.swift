import CCoTesting
import CoCore
import Glibc

/// The body under one schedule, from its start until all that it left behind has been wound up.
/// Sendable because only the exploration's thread touches it.
final class Run: ExplorationHost, @unchecked Sendable {
    enum Body {
        case coroutine(Loan)
        case task(Loan)
    }

    private enum Halt {
        case done
        case standstill
        case outOfSteps
    }

    static let mostSteps: Int = 1_000_000
    /// For each stage of winding up. What ignores cancellation for longer is left where it is.
    private static let mostStepsToWindUp: Int = 10_000

    static var current: Run? { cct_is_inside() ? Exploration.host as? Run : nil }

    private let body: Body
    private let outside: OutsideWorld
    private(set) var exploration: OpaquePointer!
    private var tasks: OpaquePointer!
    private var hasTaskEnded: Bool = false
    private var cause: Failure.Cause?
    private var isJudged: Bool = false
    private var steps: UInt64 = 0
    private var madeNetwork: Network?
    private var notes: [Failure.Note] = []
    private var notesOfStep: [String] = []

    private init(_ body: Body, outside: OutsideWorld) {
        self.body = body
        self.outside = outside
    }

    static func perform(_ body: Body, under schedule: Schedule, outside: OutsideWorld) -> Outcome {
        switch body {
        case .coroutine(let loan), .task(let loan):
            loan.reclaiming { schedule.withPlan { Run(body, outside: outside).perform(&$0) } }
        }
    }

    var network: Network {
        let network: Network = madeNetwork ?? Network(run: self)
        madeNetwork = network
        return network
    }

    var simulatedNetwork: any SimulatedNetwork { network }

    var time: Duration { .nanoseconds(cco_exploration_time(exploration)) }

    /// Ordinarily 0.
    func choose(among count: Int) -> Int { Int(cco_exploration_choose(exploration, UInt32(count))) }

    /// Ordinarily false.
    func happens(oneIn rarity: Int) -> Bool { cco_exploration_happens(exploration, UInt32(rarity)) }

    /// Adds a line to the story, after the step that is under way.
    func note(_ text: String) {
        if cause == nil, !isJudged { notesOfStep.append(text) }
    }

    func beginOutsideWork(_ description: String) -> @Sendable () -> Void {
        let serial: UInt32 = cct_run_begin_outside_work(tasks, description)
        return { cct_run_end_outside_work(serial) }
    }

    /// The first failure is the run's. The run still goes on, since cancelling it here would test something else.
    func fail(_ error: any Error) {
        fail(.error(error))
    }

    private func fail(_ cause: Failure.Cause) {
        guard self.cause == nil, !isJudged else { return }
        self.cause = cause
        cco_exploration_close_record(exploration)
    }

    private func perform(_ plan: inout cco_plan) -> Outcome {
        let link: Exploration = Exploration(host: self)
        defer { withExtendedLifetime(link) {} }
        begin(&plan, link: link)
        switch drive(steps: Self.mostSteps, until: { hasBodyEnded }) {
        case .done: _ = drive(steps: Self.mostStepsToWindUp, movesClock: false)
        case .standstill: fail(deadlock)
        case .outOfSteps: fail(.tooManySteps)
        }
        isJudged = true
        cco_exploration_close_record(exploration)
        var failure: Failure? = cause.map { Failure($0, in: exploration) }
        if failure != nil {
            failure?.escapes = escapes
            failure?.notes = notes
        }
        let choices: UInt32 = cco_exploration_record(exploration).choice_count
        windUp()
        return Outcome(choices: choices, steps: steps, failure: failure)
    }

    private func begin(_ plan: inout cco_plan, link: Exploration) {
        let sharesLocals: Bool = FailedExpectation.isPossible
        let runCoroutine: cco_body = { Unmanaged<Run>.fromOpaque($0!).takeUnretainedValue().runAsCoroutine() }
        let entry: cco_body? = if case .coroutine = body { runCoroutine } else { nil }
        exploration = cco_exploration_begin(
            &plan, cco_site("the body", 0), entry, Unmanaged.passUnretained(self).toOpaque(), link.pointer)
        tasks = cct_run_begin(exploration, sharesLocals)
        guard case .task(let loan) = body else { return }
        Task {
            do { try await loan.callAsync() } catch { fail(error) }
            hasTaskEnded = true
        }
    }

    private func runAsCoroutine() -> cco_status {
        guard case .coroutine(let loan) = body else { return CCO_OK }
        do {
            try loan.call()
            return CCO_OK
        } catch {
            fail(error)
            return CCO_FAILED
        }
    }

    private var hasBodyEnded: Bool {
        if case .task = body { hasTaskEnded } else { cco_exploration_body_has_ended(exploration) }
    }

    private func drive(steps limit: Int, movesClock: Bool = true, until isDone: () -> Bool = { false }) -> Halt {
        let last: UInt64 = steps + UInt64(limit)
        while !isDone() {
            if steps == last { return .outOfSteps }
            if cco_exploration_step(exploration) {
                steps += 1
                if !notesOfStep.isEmpty { placeNotes() }
            } else if !outside.waitBeforeMovingClock(exploration, tasks) {
                if movesClock, cco_exploration_advance(exploration) { continue }
                if hasBodyEnded || isJudged || !outside.waitBeforeDeadlock(exploration, tasks) { return .standstill }
            }
        }
        return .done
    }

    private func placeNotes() {
        let count: Int = cco_exploration_record(exploration).step_count
        notes += notesOfStep.map { Failure.Note(stepsBefore: count, text: $0) }
        notesOfStep = []
    }

    /// Cancels what is left, and lets it clean up. Shields give way only to those that are still there afterwards.
    private func windUp() {
        cct_run_cancel_tasks(tasks)
        for throughShields: Bool in [false, true, true, true] {
            if cco_exploration_has_work(exploration) { cco_exploration_cancel_coroutines(exploration, throughShields) }
            _ = drive(steps: Self.mostStepsToWindUp)
            if !cco_exploration_has_work(exploration) { break }
        }
        madeNetwork?.releaseStandIns()
        cct_run_drop_tasks(tasks)
        _ = drive(steps: Self.mostStepsToWindUp)  // An actor that others share must not be left waiting for its job.
        cct_run_end(tasks)
        cco_exploration_leave(exploration)
        cco_exploration_free(exploration)
    }

    private var deadlock: Failure.Cause {
        let coroutines: UnsafeMutablePointer<CChar> = cco_exploration_describe(exploration)
        defer { free(coroutines) }
        let stuck: [Failure.Step] = (0..<cco_exploration_strand_count(exploration)).compactMap {
            let strand: UnsafeMutablePointer<cco_strand> = cco_exploration_strand(exploration, $0)
            guard strand.pointee.kind == CCO_STRAND_TASK, strand.pointee.last_step.strand != nil else { return nil }
            return cct_task_has_ended(strand) ? nil : Failure.Step(strand.pointee.last_step)
        }
        return .deadlock(coroutines: String(cString: coroutines), tasks: stuck)
    }

    private var escapes: [Failure.Escape] {
        var found: [Failure.Escape] = []
        while let escape: cct_escape = cct_run_escape(tasks, found.count)?.pointee {
            found.append(Failure.Escape(escape))
        }
        if cco_exploration_has_used_descriptors(exploration) {
            found.append(Failure.Escape(what: "it waited for a real descriptor"))
        }
        return found
    }
}
