import CoTesting
import Foundation

let usage: String = """
    usage: race-gallery list HABIT        the names of those that are: fails, traps, needs-atomics or correct
           race-gallery show NAME [SEED]  one counterexample; COKIT_SEED replays it
           race-gallery check NAME        that a bug is found from 20 seeds and its mended twin passes,
                                          or that a correct program passes from 20 seeds
           race-gallery stress NAME       repeats it on real threads until it fails
           race-gallery table HABIT       the runs needed to find each
    """

let arguments: [String] = Array(CommandLine.arguments.dropFirst())
let subject: String = arguments.dropFirst().first ?? ""
switch (arguments.first, Bug.all.first { $0.name == subject }, Bug.Habit(rawValue: subject)) {
case ("list", _, let habit?):
    for bug: Bug in Bug.all where bug.habit == habit { print(bug.name) }
case ("show", let bug?, _):
    let seed: UInt64 = arguments.dropFirst(2).first.flatMap { UInt64($0) } ?? 0
    print(try await bug.explore(seed: seed).map { "\($0.seed)\n\($0)" } ?? "no schedule fails")
case ("check", let bug?, _):
    if bug.habit == .fails || bug.habit == .needsAtomics { _ = try await bug.counterexamples() }
    for seed: UInt64 in 0..<(bug.habit == .correct ? 20 : 1) {
        if let found: CoCounterexample = try await bug.explore(seed: seed, mended: true) { throw found }
    }
case ("stress", let bug?, _):
    await bug.stress()
case ("table", _, let habit?):
    try await printTable(of: habit)
default:
    print(usage)
    exit(2)
}
