import BenchKit
import CoKitLinux
import Foundation

private func measureWalks(_ bench: Bench, _ countEntries: (String) throws -> Int) throws -> Figure {
    let (root, rounds): (String, Int) = (setting("TREE"), bench.size(50))
    let entries: Int = rounds * Int(setting("ENTRIES"))!
    return try measure(entries, "ns", expecting: entries) {
        try (0..<rounds).reduce(0) { (sum: Int, _) in try sum + countEntries(root) }
    }
}

@Sendable func walk(_ bench: Bench) throws -> Figure {
    try measureWalks(bench) { FileManager.default.co_enumerator(atPath: $0).count { _ in true } }
}

@Sendable func foundationWalk(_ bench: Bench) throws -> Figure {
    try measureWalks(bench) { FileManager.default.enumerator(atPath: $0)?.count { _ in true } ?? 0 }
}

extension String {
    /// As Go's `strings.Contains` does, it compares bytes. `contains` compares characters, and would be all that is timed.
    fileprivate func hasBytes(of word: String) -> Bool {
        withCString { (text: UnsafePointer<CChar>) in word.withCString { strstr(text, $0) != nil } }
    }
}

/// A file's lines that hold `word`, as "PATH:NUMBER:LINE".
private typealias Matcher = @Sendable (_ word: String, _ file: DirectoryEntry) throws -> [String]

@Sendable private func matchesByLines(of word: String, in file: DirectoryEntry) -> [String] {
    var found: [String] = []
    for (index, line): (Int, String) in String.co_lines(of: file.url).enumerated() where line.hasBytes(of: word) {
        found.append("\(file.path):\(index + 1):\(line)")
    }
    return found
}

/// Splits only a file that has a match.
@Sendable private func matchesInWholeFile(of word: String, in file: DirectoryEntry) throws -> [String] {
    let text: String = try String.co_contents(ofFile: file.path).await()
    guard text.hasBytes(of: word) else { return [] }
    return text.utf8.split(separator: UInt8(ascii: "\n"), omittingEmptySubsequences: false).enumerated().compactMap {
        let line: String = String(Substring($1))
        return line.hasBytes(of: word) ? "\(file.path):\($0 + 1):\(line)" : nil
    }
}

/// The checksum depends on the order of the matches, which is the walk's.
private func measureSearch(_ bench: Bench, _ matcher: @escaping Matcher) throws -> Figure {
    let (root, rounds): (String, Int) = (setting("TREE"), bench.size(5))
    return try measure(rounds * nanosecondsPerMillisecond, "ms", expecting: rounds * Int(setting("CHECKSUM"))!) {
        try (0..<rounds).reduce(0) { (sum: Int, _) in
            let files: [DirectoryEntry] = FileManager.default.co_walk(atPath: root).filter { $0.type == .typeRegular }
            let found: [[String]] = try files.co_map(limit: 16) { try matcher("needle", $0) }
            return found.joined().enumerated().reduce(sum) { $0 + ($1.offset + 1) * $1.element.utf8.count }
        }
    }
}

@Sendable func search(_ bench: Bench) throws -> Figure {
    try measureSearch(bench, matchesInWholeFile)
}

@Sendable func searchLines(_ bench: Bench) throws -> Figure {
    try measureSearch(bench, matchesByLines)
}
