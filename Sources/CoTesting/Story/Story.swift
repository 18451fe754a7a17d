import CCoTesting
import CoCore

/// A failure in words.
struct Story {
    private(set) var error: any Error = CoError.deadlock
    private(set) var steps: [String] = []
    private(set) var escapes: [String] = []
    /// Of a step that stopped for good.
    private(set) var stack: [String] = []

    private static let clockMoves: String = "the clock moves to "

    private let places: SourcePlaces
    /// By strand. They are numbered as they appear, so that nothing which took no step can change the story.
    private var names: [UInt32: String] = [:]
    private var counts: [String: Int] = [:]

    init(_ failure: Failure) {
        var told: [Failure.Step] = failure.steps
        if case .deadlock(_, let others) = failure.cause { told += others }
        let addresses: [UInt] = told.flatMap { $0.place + ($0.strand?.origin ?? []) + ($0.other?.origin ?? []) }
        places = SourcePlaces(addresses + failure.escapes.flatMap(\.place))
        tellSteps(of: failure)
        error = explain(failure)
        escapes = failure.escapes.map { [places] escape in
            escape.what + (places.line(in: escape.place).map { " at \($0)" } ?? "")
        }
    }

    private mutating func tellSteps(of failure: Failure) {
        if failure.untoldSteps > 0 { steps.append("(\(failure.untoldSteps) earlier steps)") }
        var time: Duration = .zero
        for (position, step): (Int, Failure.Step) in failure.steps.enumerated() {
            if step.time != time { steps.append(Self.clockMoves + Self.seconds(step.time)) }
            time = step.time
            guard let words: String = tell(step, endingIn: position == failure.steps.count - 1 ? failure.cause : nil)
            else { continue }
            let line: String = (step.isForced ? "forced switch: " : "") + words
            if step.deed == nil || line != steps.last { steps.append(line) }
            // A loop that polls while the clock creeps is told once.
            let last: [String] = steps.suffix(4)
            if last.count == 4, last[1] == last[3], [last[0], last[2]].allSatisfy({ $0.hasPrefix(Self.clockMoves) }) {
                steps.removeSubrange((steps.count - 4)..<(steps.count - 2))
            }
        }
        if !places.hasLines { steps.append("(source lines need the library libdw, which is not installed)") }
    }

    private mutating func tell(_ step: Failure.Step, endingIn cause: Failure.Cause?) -> String? {
        guard let strand: Failure.Strand = step.strand else {
            let isOrdinary: Bool = !step.isForced && step.due == step.time
            return step.deed ?? (isOrdinary ? nil : "the timer that was due at \(Self.seconds(step.due)) fires")
        }
        switch cause {
        case .error: return "\(name(of: strand)) runs, and fails"
        case .stopped: return "\(name(of: strand)) \(run(of: step)), and stops there"
        default: break
        }
        guard let deed: String = step.deed else {
            return Self.isMachinery(strand) && !step.isForced ? nil : "\(name(of: strand)) \(course(of: step))"
        }
        guard places.isUsersOwnCall(step.place) else { return step.isForced ? "\(name(of: strand)) runs" : nil }
        let (doer, other): (String, String?) = (name(of: strand), step.other.map { name(of: $0) })
        let object: String = deed.contains(" ") ? other.map { ", which wakes \($0)," } ?? "" : " \(other ?? "a task")"
        let caller: String? = deed.hasSuffix("lock") ? places.lineInCallingFile(in: step.place) : nil
        return "\(doer) \(deed)\(object)" + (places.line(in: step.place).map { " at \($0)" } ?? "")
            + (caller.map { ", for \($0)" } ?? "")
    }

    /// Jobs that only serve an executor, and the coroutines behind an HTTP request.
    private static func isMachinery(_ strand: Failure.Strand) -> Bool {
        strand.kind == CCT_STRAND_JOB || ["CoTesting/", "CoKitLinux/"].contains { strand.site?.hasPrefix($0) == true }
    }

    private func run(of step: Failure.Step) -> String { places.line(in: step.place).map { "runs to \($0)" } ?? "runs" }

    private mutating func course(of step: Failure.Step) -> String {
        let run: String = run(of: step)
        return switch step.end {
        case CCO_STEP_ENDED: "runs to its end"
        case CCO_STEP_PAUSED: "\(run), and yields"
        case CCO_STEP_WAITS: "\(run), and \(wait(of: step))"
        default: "\(run), where another may come in between"
        }
    }

    private mutating func wait(of step: Failure.Step) -> String {
        let holder: String = step.other.map { " that \(name(of: $0)) holds" } ?? ""
        return (step.waitsOn ?? places.awaited(in: step.place)).map { "waits on \($0)\(holder)" } ?? "waits"
    }

    private mutating func explain(_ failure: Failure) -> any Error {
        switch failure.cause {
        case .error(let error):
            return error
        case .tooManySteps:
            return CoError.outOfResources.because(
                "the run passed the limit of \(CCT_MOST_STEPS) steps, so it may be in a livelock")
        case .stopped(let why):
            stack = places.describe(failure.steps.last?.place ?? [])
            return CoError.outOfResources.because(([why] + stack).joined(separator: "\n    "))
        case .deadlock(let coroutines, let others):
            var lines: [String] = ["nothing can run again"]
            lines += coroutines.split(separator: "\n").map {
                $0.replacing("coroutine launched at the body:0", with: "the body").description
            }
            for step: Failure.Step in others {
                let origin: String? = places.line(in: step.strand?.origin ?? []).map { " (from \($0))" }
                let place: String = places.line(in: step.place).map { " at \($0)" } ?? origin ?? ""
                if let strand: Failure.Strand = step.strand {
                    lines.append("\(name(of: strand)) \(wait(of: step))\(place)")
                }
            }
            return CoError.deadlock.because(lines.joined(separator: "\n    "))
        }
    }

    /// The first mention also says where it was started.
    private mutating func name(of strand: Failure.Strand) -> String {
        if strand.number == 0 { return "the body" }
        if strand.kind == CCT_STRAND_JOB { return "an executor's job" }
        if let known: String = names[strand.number] { return known }
        let kind: String =
            strand.kind == CCT_STRAND_TASK ? "task" : strand.kind == CCT_STRAND_BLOCK ? "block" : "coroutine"
        counts[kind, default: 0] += 1
        let label: String? = strand.name.map { (strand.kind == CCT_STRAND_BLOCK ? " on " : " ") + "\"\($0)\"" }
        let name: String = "\(kind) \(counts[kind, default: 0])" + (label ?? "")
        names[strand.number] = name
        return name + ((strand.site ?? places.line(in: strand.origin)).map { " (from \($0))" } ?? "")
    }

    private static func seconds(_ time: Duration) -> String { "\(time / .seconds(1)) s" }
}
