import CCoTesting
import CoCore

/// A failure in words.
struct Story {
    private(set) var error: any Error = CoError.deadlock
    private(set) var steps: [String] = []
    private(set) var escapes: [String] = []

    private let places: SourcePlaces
    /// By strand. They are numbered as they appear, so that nothing which took no step can change the story.
    private var names: [UInt32: String] = [:]
    private var counts: [String: Int] = [:]

    init(_ failure: Failure) {
        var told: [Failure.Step] = failure.steps
        if case .deadlock(_, let tasks) = failure.cause { told += tasks }
        places = SourcePlaces(told.flatMap { $0.place + ($0.strand?.origin ?? []) } + failure.escapes.flatMap(\.place))
        tellSteps(of: failure)
        error = explain(failure.cause)
        escapes = failure.escapes.map { [places] escape in
            escape.what + (places.line(in: escape.place).map { " at \($0)" } ?? "")
        }
    }

    private mutating func tellSteps(of failure: Failure) {
        if failure.untoldSteps > 0 { steps.append("(\(failure.untoldSteps) earlier steps)") }
        var time: Duration = .zero
        for (position, step): (Int, Failure.Step) in failure.steps.enumerated() {
            defer { steps += failure.notes.filter { $0.stepsBefore == failure.untoldSteps + position + 1 }.map(\.text) }
            if step.time != time { steps.append("the clock moves to \(Self.seconds(step.time))") }
            time = step.time
            let prefix: String = step.isForced ? "forced switch: " : ""
            guard let strand: Failure.Strand = step.strand else {
                let isOrdinary: Bool = !step.isForced && step.due == step.time
                if !isOrdinary { steps.append("\(prefix)the timer that was due at \(Self.seconds(step.due)) fires") }
                continue
            }
            if case .error = failure.cause, position == failure.steps.count - 1 {
                steps.append("\(prefix)\(name(of: strand)) runs, and fails")
            } else if !Self.isMachinery(strand) || step.isForced {
                steps.append("\(prefix)\(name(of: strand)) \(course(of: step))")
            }
        }
    }

    /// Jobs that only serve an executor, and the coroutines behind an HTTP request.
    private static func isMachinery(_ strand: Failure.Strand) -> Bool {
        strand.kind == CCO_STRAND_JOB || ["CoTesting/", "CoKitLinux/"].contains { strand.site?.hasPrefix($0) == true }
    }

    private func course(of step: Failure.Step) -> String {
        let run: String = places.line(in: step.place).map { "runs to \($0)" } ?? "runs"
        return switch step.end {
        case CCO_STEP_ENDED: "runs to its end"
        case CCO_STEP_PAUSED: "\(run), and yields"
        case CCO_STEP_WAITS: "\(run), and \(wait(of: step))"
        default: "\(run), where another may come in between"
        }
    }

    private func wait(of step: Failure.Step) -> String {
        (step.waitsOn ?? places.awaited(in: step.place)).map { "waits on \($0)" } ?? "waits"
    }

    private mutating func explain(_ cause: Failure.Cause) -> any Error {
        switch cause {
        case .error(let error):
            return error
        case .tooManySteps:
            return CoError.outOfResources.because(
                "the run passed the limit of \(Run.mostSteps) steps, so it may be in a livelock")
        case .deadlock(let coroutines, let tasks):
            var lines: [String] = ["nothing can run again"]
            lines += coroutines.split(separator: "\n").map {
                $0.replacing("coroutine launched at the body:0", with: "the body").description
            }
            for step: Failure.Step in tasks {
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
        if strand.kind == CCO_STRAND_JOB { return "an executor's job" }
        if let known: String = names[strand.number] { return known }
        let kind: String = strand.kind == CCO_STRAND_TASK ? "task" : "coroutine"
        counts[kind, default: 0] += 1
        let name: String = "\(kind) \(counts[kind, default: 0])" + (strand.name.map { " \"\($0)\"" } ?? "")
        names[strand.number] = name
        return name + ((strand.site ?? places.line(in: strand.origin)).map { " (from \($0))" } ?? "")
    }

    private static func seconds(_ time: Duration) -> String { "\(time / .seconds(1)) s" }
}
