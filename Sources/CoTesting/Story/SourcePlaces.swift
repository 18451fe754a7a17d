import CCoTesting
import Foundation

/// Reads backtraces for the two things that a story needs: the test's own line, and what a Task awaits.
struct SourcePlaces {
    /// Parts of the names of the runtime's functions in which a Task waits, innermost first where they nest.
    private static let waits: [(symbol: String, meaning: String)] = [
        ("sleep", "a sleep"), ("Stream", "a stream"), ("TaskGroup", "a task group"), ("$sScG", "a task group"),
        ("$sScg", "a task group"), ("taskGroup", "a task group"), ("asyncLet", "an async let"),
        ("$sScS", "a stream"), ("$sScs", "a stream"), ("$sScT", "a task"), ("future_wait", "a task"),
        ("task_wait", "a task"), ("Continuation", "a continuation"),
    ]

    /// The folder that holds this package's own modules, whose lines mean nothing to a test's author.
    private static let ownSources: String =
        URL(filePath: #filePath).deletingLastPathComponent()
        .deletingLastPathComponent().deletingLastPathComponent().path + "/"

    private let frames: [UInt: [Symbolizer.Frame]]

    init(_ addresses: [UInt]) {
        frames = Symbolizer.frames(at: Set(addresses))
    }

    /// The innermost line that is neither CoKit's nor Swift's.
    func line(in backtrace: [UInt]) -> String? {
        flatten(backtrace).first(where: Self.isUsers).map { "\(URL(filePath: $0.file).lastPathComponent):\($0.line)" }
    }

    func awaited(in backtrace: [UInt]) -> String? {
        let library: [Symbolizer.Frame] = flatten(backtrace).prefix { !Self.isUsers($0) }
        return Self.waits.first { wait in library.contains { $0.symbol.contains(wait.symbol) } }?.meaning
    }

    private func flatten(_ backtrace: [UInt]) -> [Symbolizer.Frame] { backtrace.flatMap { frames[$0] ?? [] } }

    private static func isUsers(_ frame: Symbolizer.Frame) -> Bool {
        frame.line > 0 && frame.file.hasSuffix(".swift") && !frame.file.hasPrefix(ownSources)
    }
}
