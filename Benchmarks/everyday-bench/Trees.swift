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

/// The lines under `root` that hold `word`, as "PATH:NUMBER:LINE", in the order of the walk.
private func matches(of word: String, under root: String) throws -> [String] {
    let files: [DirectoryEntry] = FileManager.default.co_walk(atPath: root).filter { $0.type == .typeRegular }
    return try files.co_map(limit: 16) { (file: DirectoryEntry) in
        var found: [String] = []
        for (index, line): (Int, String) in String.co_lines(of: file.url).enumerated() where line.hasBytes(of: word) {
            found.append("\(file.path):\(index + 1):\(line)")
        }
        return found
    }.flatMap { $0 }
}

@Sendable func search(_ bench: Bench) throws -> Figure {
    let rounds: Int = bench.size(5)
    return try measure(rounds * nanosecondsPerMillisecond, "ms", expecting: rounds * Int(setting("CHECKSUM"))!) {
        try (0..<rounds).reduce(0) { (sum: Int, _) in
            let lines: [String] = try matches(of: "needle", under: setting("TREE"))
            return lines.enumerated().reduce(sum) { $0 + ($1.offset + 1) * $1.element.utf8.count }
        }
    }
}
