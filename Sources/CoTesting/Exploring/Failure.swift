import CCoTesting
import CoCore

/// How one run went.
struct Outcome {
    let choices: UInt32
    let steps: UInt64
    let failure: Failure?
}

/// All that is kept of a run that failed. Places in the code are still addresses, since naming them is slow.
struct Failure {
    enum Cause {
        case error(any Error)
        /// With the engine's own words for the coroutines, and the last steps of all the others.
        case deadlock(coroutines: String, others: [Step])
        case tooManySteps
        /// A step that has not ended, or one in which the process is about to end. The last step has its stack.
        case stopped(String)
    }

    /// A coroutine, a Task, a block on a queue, or a job that is none of those.
    struct Strand {
        let kind: cct_strand_kind
        let number: UInt32
        let name: String?
        let site: String?
        let origin: [UInt]
    }

    struct Step {
        /// Nil for a timer, and for a line of the network's.
        let strand: Strand?
        let deed: String?
        /// To whom the deed was done, or who holds the lock that is waited for.
        let other: Strand?
        let end: cco_step_end
        let isForced: Bool
        let time: Duration
        let due: Duration
        let waitsOn: String?
        let place: [UInt]
    }

    struct Escape {
        let what: String
        let place: [UInt]
    }

    let cause: Cause
    let deviations: [cct_deviation]
    let choices: UInt32
    let fingerprint: UInt64
    let untoldSteps: Int
    let steps: [Step]
    let escapes: [Escape]

    /// Equal for failures that are probably one bug. An error's values may differ from one schedule to the next.
    var kind: String {
        switch cause {
        case .error(let failed as FailedExpectation): failed.location ?? "an expectation"
        case .error(let failed as FailedAssertion): failed.location ?? "an assertion"
        case .error(let error as CoError): "\(error)"
        case .error(let error): "\(type(of: error)) \(Self.caseName(of: error))"
        case .deadlock: "deadlock"
        case .tooManySteps: "too many steps"
        case .stopped(let why): why
        }
    }

    func isRepeated(by outcome: Outcome) -> Bool {
        outcome.failure?.kind == kind && outcome.failure?.fingerprint == fingerprint
    }

    private static func caseName(of error: any Error) -> String {
        let mirror: Mirror = Mirror(reflecting: error)
        return mirror.displayStyle == .enum ? mirror.children.first?.label ?? "\(error)" : ""
    }
}

extension Failure {
    init(_ cause: Cause, in run: OpaquePointer) {
        let record: cct_record = cct_run_record(run)
        let untold: Int = max(record.step_count - Int(CCT_KEPT_STEPS), 0)
        var escapes: [Escape] = []
        while let escape: cct_escape = cct_run_escape(run, escapes.count)?.pointee { escapes.append(Escape(escape)) }
        self.init(
            cause: cause,
            deviations: Array(UnsafeBufferPointer(start: record.deviations, count: record.deviation_count)),
            choices: record.choice_count, fingerprint: record.fingerprint, untoldSteps: untold,
            steps: (untold..<record.step_count).map { Step(cct_run_step(run, $0).pointee) }, escapes: escapes)
    }
}

extension Failure.Step {
    init(_ step: cct_step) {
        self.init(
            strand: step.strand.map { Failure.Strand($0.pointee) }, deed: step.deed.map { String(cString: $0) },
            other: step.other.map { Failure.Strand($0.pointee) }, end: step.stop.end, isForced: step.is_forced,
            time: .nanoseconds(step.time), due: .nanoseconds(step.due),
            waitsOn: step.stop.waits_on.map { String(cString: $0) }, place: step.stop.place.list)
    }
}

extension Failure.Strand {
    fileprivate init(_ strand: cct_strand) {
        self.init(
            kind: strand.kind, number: strand.number, name: strand.name.map { String(cString: $0) },
            site: strand.site.line == 0 ? nil : "\(String(cString: strand.site.file)):\(strand.site.line)",
            origin: strand.origin.list)
    }
}

extension cco_place {
    var list: [UInt] { withUnsafeBytes(of: addresses) { Array($0.bindMemory(to: UInt.self).prefix(count)) } }
}

extension Failure.Escape {
    init(_ escape: cct_escape) {
        let subject: String = escape.subject.map { String(cString: $0) } ?? ""
        let what: String =
            switch escape.kind {
            case CCT_ESCAPE_SOURCE: "a real DispatchSource was made"
            case CCT_ESCAPE_DESCRIPTOR: "it waited for a real descriptor"
            case CCT_ESCAPE_LONG_STEP: "a step computed for so long that a real timer interrupted it"
            case CCT_ESCAPE_THREAD: "a real thread was started"
            case CCT_ESCAPE_FILE: "the real file \(subject) was opened"
            case CCT_ESCAPE_EXECUTOR:
                "a task went to an actor that has its own executor, or that another test was using"
            case CCT_ESCAPE_DESCRIBED: subject
            default: "another thread woke a task or a coroutine"
            }
        self.init(what: what, place: escape.place.list)
    }
}
