/// A schedule under which a test fails. Its description tells the whole story, and how to replay it.
public struct CoCounterexample: Error, CustomStringConvertible {
    /// Give it to `co_replay`, or set `COKIT_SEED` to it, to run this schedule again.
    public let seed: UInt64
    /// What was thrown or went unhandled, the expectation that failed, or `CoError.deadlock`.
    public let error: any Error
    /// Who ran, how far, and what it then waited for. Of a long run only the end is told.
    public let steps: [String]

    /// The number of the run that found it, from 1.
    package let run: Int
    package let forcedSwitches: Int
    /// How the run left the simulation.
    let escapes: [String]
    let isRepeatable: Bool

    /// The error, the steps, whatever left the simulation, and the seed.
    public var description: String {
        var lines: [String] = ["a schedule fails: \(error)"] + steps.map { "  \($0)" }
        lines += escapes.map { "Outside the simulation: \($0)." }
        if !isRepeatable {
            lines.append(
                "This run cannot be replayed: seed \(seed) went another way the second time. The body depends on "
                    + "something outside the simulation, such as a thread, a file, random numbers, the order of a Set "
                    + "or a Dictionary, or what an earlier run left behind.")
        } else if !escapes.isEmpty {
            lines.append("So this run cannot be replayed for certain. Try co_replay(\(seed)) or COKIT_SEED=\(seed).")
        } else {
            lines.append("Replay it with co_replay(\(seed)) or COKIT_SEED=\(seed).")
        }
        return lines.joined(separator: "\n")
    }
}
