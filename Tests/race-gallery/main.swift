import CoTesting
import Foundation

let usage: String = """
    usage: race-gallery list          the bugs' names
           race-gallery show NAME     one counterexample; COKIT_SEED replays it
           race-gallery check NAME    that it is found from 20 seeds, and that its mended twin passes
           race-gallery table         the runs needed beside a stress loop's, and the steps a second
    """

let arguments: [String] = Array(CommandLine.arguments.dropFirst())
switch (arguments.first, Bug.all.first { $0.name == arguments.last }) {
case ("list", _):
    for bug: Bug in Bug.all { print(bug.name) }
case ("show", let bug?):
    print(try await bug.explore().map { "\($0.seed)\n\($0)" } ?? "no schedule fails")
case ("check", let bug?):
    _ = try await bug.counterexamples()
    if let found: CoCounterexample = try await bug.explore(mended: true) { throw found }
case ("table", _):
    try await printTable()
default:
    print(usage)
    exit(2)
}
