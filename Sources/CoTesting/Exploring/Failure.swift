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
        /// With the engine's own words for the coroutines, and the last steps of the Tasks.
        case deadlock(coroutines: String, tasks: [Step])
        case tooManySteps
    }

    /// A coroutine, a Task, or a job that is neither.
    struct Strand {
        let kind: cco_strand_kind
        let number: UInt32
        let name: String?
        let site: String?
        let origin: [UInt]
    }

    struct Step {
        /// Nil for a timer.
        let strand: Strand?
        let end: cco_step_end
        let isForced: Bool
        let time: Duration
        let due: Duration
        let waitsOn: String?
        let place: [UInt]
    }

    struct Escape {
        let what: String
        var place: [UInt] = []
    }

    /// Something that the network did.
    struct Note {
        let stepsBefore: Int
        let text: String
    }

    let cause: Cause
    let deviations: [cco_deviation]
    let choices: UInt32
    let fingerprint: UInt64
    let untoldSteps: Int
    let steps: [Step]
    var escapes: [Escape] = []
    var notes: [Note] = []

    /// Equal for failures that are probably one bug. An error's values may differ from one schedule to the next.
    var kind: String {
        switch cause {
        case .error(let failed as FailedExpectation): failed.location ?? "an expectation"
        case .error(let error as CoError): "\(error)"
        case .error(let error): "\(type(of: error)) \(Self.caseName(of: error))"
        case .deadlock: "deadlock"
        case .tooManySteps: "too many steps"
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
    init(_ cause: Cause, in exploration: OpaquePointer) {
        let record: cco_record = cco_exploration_record(exploration)
        let untold: Int = max(record.step_count - Int(CCO_KEPT_STEPS), 0)
        self.init(
            cause: cause,
            deviations: Array(UnsafeBufferPointer(start: record.deviations, count: record.deviation_count)),
            choices: record.choice_count, fingerprint: record.fingerprint, untoldSteps: untold,
            steps: (untold..<record.step_count).map { Step(cco_exploration_step_at(exploration, $0).pointee) })
    }
}

extension Failure.Step {
    init(_ step: cco_step) {
        self.init(
            strand: step.strand.map { Failure.Strand($0.pointee) }, end: step.end, isForced: step.is_forced,
            time: .nanoseconds(step.time), due: .nanoseconds(step.due),
            waitsOn: step.waits_on.map { String(cString: $0) }, place: step.place.list)
    }
}

extension Failure.Strand {
    fileprivate init(_ strand: cco_strand) {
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
            case CCT_ESCAPE_QUEUE: "work went to the DispatchQueue \(subject.debugDescription)"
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
