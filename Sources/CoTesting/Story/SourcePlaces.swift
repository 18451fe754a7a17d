import CCoTesting
import Foundation

/// Reads backtraces for what a story needs: the test's own line, and what a Task awaits.
struct SourcePlaces {
    private struct Frame {
        let symbol: String
        let name: String
        let file: String
        let line: UInt32

        var place: String { "\(URL(filePath: file).lastPathComponent):\(line)" }
    }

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

    /// False where libdw is not installed.
    let hasLines: Bool
    /// For each address, the functions inlined there and then the one that holds them.
    private let frames: [UInt: [Frame]]

    init(_ addresses: [UInt]) {
        let distinct: [UInt] = Array(Set(addresses))
        var found: [[Frame]] = Array(repeating: [], count: distinct.count)
        hasLines = found.withUnsafeMutableBufferPointer {
            guard let first: UnsafeMutablePointer<[Frame]> = $0.baseAddress else { return true }
            return cco_symbolize(
                distinct, distinct.count,
                { (index: Int, function: UnsafePointer<cco_function>, lists: UnsafeMutableRawPointer) in
                    let named: cco_function = function.pointee
                    lists.assumingMemoryBound(to: [Frame].self)[index].append(
                        Frame(
                            symbol: String(cString: named.symbol), name: String(cString: named.name),
                            file: String(cString: named.file), line: named.line))
                }, first)
        }
        frames = Dictionary(uniqueKeysWithValues: zip(distinct, found))
    }

    /// The innermost line that is neither CoKit's nor Swift's.
    func line(in backtrace: [UInt]) -> String? {
        flatten(backtrace).first(where: Self.isUsers)?.place
    }

    /// The next such line that is in another file. Most locks are taken in a wrapper, whose own line says little.
    func lineInCallingFile(in backtrace: [UInt]) -> String? {
        let lines: [Frame] = flatten(backtrace).filter(Self.isUsers)
        return lines.first { $0.file != lines[0].file }?.place
    }

    func awaited(in backtrace: [UInt]) -> String? {
        let library: [Frame] = flatten(backtrace).prefix { !Self.isUsers($0) }
        return Self.waits.first { wait in library.contains { $0.symbol.contains(wait.symbol) } }?.meaning
    }

    /// False if it is CoKit's Swift code that made the call, as when a promise takes its lock.
    func isUsersOwnCall(_ backtrace: [UInt]) -> Bool {
        flatten(backtrace).first { $0.line > 0 && $0.file.hasSuffix(".swift") }.map(Self.isUsers) ?? !hasLines
    }

    /// A line for each function, down to the user's outermost.
    func describe(_ backtrace: [UInt]) -> [String] {
        let all: [Frame] = flatten(backtrace).filter { !$0.file.hasPrefix(Self.ownSources) }
        return all.prefix(all.lastIndex(where: Self.isUsers).map { $0 + 1 } ?? all.count)
            .map { "in \($0.name)" + ($0.line > 0 ? " at \($0.place)" : "") }
    }

    private func flatten(_ backtrace: [UInt]) -> [Frame] { backtrace.flatMap { frames[$0] ?? [] } }

    private static func isUsers(_ frame: Frame) -> Bool {
        frame.line > 0 && frame.file.hasSuffix(".swift") && !frame.file.hasPrefix(ownSources)
    }
}
