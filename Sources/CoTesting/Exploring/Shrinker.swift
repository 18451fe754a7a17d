import CCoTesting

/// Looks for a schedule that fails in the same way with fewer deviations. It uses no chance and no real time, so the
/// same failure always shrinks to the same one.
struct Shrinker {
    /// More would find a simpler story now and then, and make every failure slower to report. Guessed.
    private static let mostRuns: Int = 400
    private static let mostSteps: UInt64 = 500_000

    private let rerun: (Schedule) -> Outcome
    private var best: Failure
    private var runs: Int = 0
    private var steps: UInt64 = 0

    init(_ failure: Failure, rerun: @escaping (Schedule) -> Outcome) {
        best = failure
        self.rerun = rerun
    }

    private var hasBudget: Bool { runs < Self.mostRuns && steps < Self.mostSteps }

    mutating func shrink() -> Failure {
        if best.deviations.isEmpty || attempt([]) { return best }
        removeStretches()
        if best.deviations.count > 1 { trySingleDeviations() }
        while removeOneAndMend() { continue }
        lowerValues()
        return best
    }

    /// Long stretches first, and from the end, where a deviation is least likely to matter.
    private mutating func removeStretches() {
        var length: Int = (best.deviations.count + 1) / 2
        while length > 0, hasBudget {
            var end: Int = best.deviations.count
            while end > 0, hasBudget {
                let start: Int = max(end - length, 0)
                attempt(Array(best.deviations[..<start] + best.deviations[end...]))
                end = min(start, best.deviations.count)
            }
            length /= 2
        }
    }

    /// Most races need one switch, which need not be any of those that the random schedule made.
    private mutating func trySingleDeviations() {
        let limit: Int = runs + Self.mostRuns / 3
        for value: UInt32 in 1...2 {
            for index: UInt32 in 1..<max(best.choices, 1) {
                if runs >= limit || attempt([cct_deviation(index: index, value: value)]) { return }
            }
        }
    }

    /// Without one deviation the later choices have other numbers, so the later deviations are tried a little aside.
    private mutating func removeOneAndMend() -> Bool {
        let script: [cct_deviation] = best.deviations
        for removed: Int in script.indices {
            let floor: Int = removed == 0 ? 0 : Int(script[removed - 1].index) + 1
            for shift: Int in [0, -1, 1, -2, 2, -3, 3, -4, 4] where shift == 0 || removed + 1 < script.count {
                guard hasBudget else { return false }
                let later: ArraySlice<cct_deviation> = script[(removed + 1)...]
                guard later.allSatisfy({ Int($0.index) + shift >= floor }) else { continue }
                let moved: [cct_deviation] = later.map {
                    cct_deviation(index: UInt32(Int($0.index) + shift), value: $0.value)
                }
                if attempt(script[..<removed] + moved) { return true }
            }
        }
        return false
    }

    /// Small values leave more room in the seed.
    private mutating func lowerValues() {
        for position: Int in best.deviations.indices {
            for value: UInt32 in 1...3 where position < best.deviations.count {
                var script: [cct_deviation] = best.deviations
                guard value < script[position].value else { break }
                script[position].value = value
                if attempt(script) { break }
            }
        }
    }

    @discardableResult
    private mutating func attempt(_ script: [cct_deviation]) -> Bool {
        guard hasBudget else { return false }
        let outcome: Outcome = rerun(.script(script))
        runs += 1
        steps += outcome.steps
        guard let failure: Failure = outcome.failure, failure.kind == best.kind else { return false }
        best = failure
        return true
    }
}
