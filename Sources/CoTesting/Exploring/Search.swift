import CCoTesting
import CoCore
import Foundation

/// Tries schedules until one fails, and makes a counterexample of it.
struct Search {
    private let runs: Int
    private let firstSeed: UInt64
    /// A replay has no earlier failure to compare its own with.
    private let isReplay: Bool

    init(runs: Int, from seed: UInt64) throws {
        guard runs >= 0 else { throw CoError.misuse.because("co_explore was asked for \(runs) runs") }
        guard let text: String = ProcessInfo.processInfo.environment["COKIT_SEED"], !text.isEmpty else {
            try self.init(runs: runs, firstSeed: seed, isReplay: false)
            return
        }
        guard let chosen: UInt64 = UInt64(text.trimmingCharacters(in: .whitespacesAndNewlines)) else {
            throw CoError.misuse.because("COKIT_SEED is \(text.debugDescription), but must be a counterexample's seed")
        }
        try self.init(replaying: chosen)
    }

    init(replaying seed: UInt64) throws {
        try self.init(runs: 1, firstSeed: seed, isReplay: true)
    }

    private init(runs: Int, firstSeed: UInt64, isReplay: Bool) throws {
        guard Run.current == nil else { throw CoError.misuse.because("an exploration cannot run inside another") }
        (self.runs, self.firstSeed, self.isReplay) = (runs, firstSeed, isReplay)
    }

    /// The caller is the Task whose task-local values the runs share.
    func perform(on body: Run.Body) throws {
        let search: OpaquePointer = cct_search_begin(FailedExpectation.isPossible)
        defer {
            if cct_search_conclude(search) { _ = Run.perform(.nothing, under: .script([]), of: search, from: 0) }
            cct_search_end(search)
        }
        var mostChoices: UInt32 = 0
        for run: Int in 0..<runs {
            try Task.checkCancellation()
            let seed: UInt64 = run == 0 ? firstSeed : Schedule.seed(ofRun: run, from: firstSeed, choices: mostChoices)
            let outcome: Outcome = Run.perform(body, under: Schedule(seed: seed), of: search, from: seed)
            mostChoices = max(mostChoices, outcome.choices)
            guard let failure: Failure = outcome.failure else { continue }
            cct_search_expect_no_surprises(search)
            throw counterexample(of: failure, seed: seed, run: run + 1) {
                Run.perform(body, under: $0, of: search, from: seed)
            }
        }
    }

    /// A script that does not fit in a seed keeps the random one. Replaying that fails and shrinks in the same way.
    private func counterexample(
        of found: Failure, seed: UInt64, run: Int, rerun: @escaping (Schedule) -> Outcome
    ) -> CoCounterexample {
        var (failure, seed, isRepeatable): (Failure, UInt64, Bool) = (found, seed, true)
        let isSimple: Bool = if case .script = Schedule(seed: seed) { true } else { false }
        let isSlow: Bool = if case .stopped = found.cause { true } else { false }
        if !(isReplay && isSimple), !isSlow { isRepeatable = found.isRepeated(by: rerun(Schedule(seed: seed))) }
        if isRepeatable, !isSimple, found.escapes.isEmpty {
            var shrinker: Shrinker = Shrinker(found, rerun: rerun)
            failure = shrinker.shrink()
            let script: Schedule = .script(failure.deviations)
            isRepeatable = failure.isRepeated(by: rerun(script))
            seed = script.seed ?? seed
        }
        let story: Story = Story(failure)
        return CoCounterexample(
            seed: seed, error: story.error, steps: story.steps, run: run,
            forcedSwitches: failure.steps.count(where: \.isForced), escapes: story.escapes, isRepeatable: isRepeatable)
    }
}
