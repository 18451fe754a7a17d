import BenchKit
import CoKitLinux
import Foundation

let usualLengths: [Int] = [72, 0, 35, 118, 9, 64, 51, 90]
private let shortLengths: [Int] = [7, 3, 12, 5, 9, 1, 6, 8]

/// Reads from a child that repeats a block of lines of these lengths.
private func readLines(_ bench: Bench, ofLengths lengths: [Int]) throws -> Figure {
    let blocks: Int = bench.size(1_000_000)
    let block: String = lengths.map { String(repeating: "x", count: $0) }.joined(separator: "\n")
    let size: Int = blocks * (block.utf8.count + 1)
    let child: CoProcess = try CoProcess(["sh", "-c", #"yes "$0" | head -c "$1""#, block, String(size)])
    let reader: CoReader = child.output
    let figure: Figure = try measure(blocks * lengths.count, "ns/line", expecting: size) {
        var total: Int = 0
        while let line: String = try reader.line() { total += line.utf8.count + 1 }
        return total
    }
    verify(Int(try child.wait()), 0)
    return figure
}

@Sendable func lines(_ bench: Bench) throws -> Figure {
    try readLines(bench, ofLengths: usualLengths)
}

@Sendable func shortLines(_ bench: Bench) throws -> Figure {
    try readLines(bench, ofLengths: shortLengths)
}

/// Reads a cached file that repeats a block of lines of these lengths.
private func readFileLines(_ bench: Bench, ofLengths lengths: [Int]) throws -> Figure {
    let blocks: Int = bench.size(400_000)
    let block: String = lengths.map { String(repeating: "x", count: $0) + "\n" }.joined()
    let file: URL = FileManager.default.temporaryDirectory.appending(path: "cokit-lines-\(getpid())")
    try Data(String(repeating: block, count: blocks).utf8).write(to: file)
    defer { unlink(file.path) }
    return measure(blocks * lengths.count, "ns/line", expecting: blocks * block.utf8.count) {
        var total: Int = 0
        for line: String in String.co_lines(of: file) { total += line.utf8.count + 1 }
        return total
    }
}

@Sendable func fileLines(_ bench: Bench) throws -> Figure {
    try readFileLines(bench, ofLengths: usualLengths)
}

@Sendable func shortFileLines(_ bench: Bench) throws -> Figure {
    try readFileLines(bench, ofLengths: shortLengths)
}
