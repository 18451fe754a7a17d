// Reads lines from a child's pipe, as `lines` in Peers/peers.go does with bufio.Scanner. It is apart from cokit-bench,
// which links no Foundation.
//
//     lines-bench WORKLOAD THREADS DIVISOR    prints "WORKLOAD THREADS VALUE ns"
import CoKitLinux
import Foundation

func fail(_ message: String) -> Never {
    FileHandle.standardError.write(Data((message + "\n").utf8))
    exit(1)
}

/// Returns the nanoseconds for each line. The child repeats a block of lines of these lengths.
func timeLines(ofLengths lengths: [Int], blocks: Int) throws -> Double {
    let block: String = lengths.map { String(repeating: "x", count: $0) }.joined(separator: "\n")
    let size: Int = blocks * (block.utf8.count + 1)
    let child: CoProcess = try CoProcess(["sh", "-c", #"yes "$0" | head -c "$1""#, block, String(size)])
    let reader: CoReader = child.output
    var total: Int = 0
    let elapsed: Duration = try ContinuousClock().measure {
        while let line: String = try reader.line() { total += line.utf8.count + 1 }
    }
    guard try child.wait() == 0, total == size else { fail("checksum \(total) expected \(size)") }
    return elapsed / .nanoseconds(blocks * lengths.count)
}

let workloads: [String: [Int]] = ["lines": [72, 0, 35, 118, 9, 64, 51, 90], "short-lines": [7, 3, 12, 5, 9, 1, 6, 8]]
let arguments: [String] = CommandLine.arguments
guard arguments.count == 4, let lengths = workloads[arguments[1]], let divisor = Int(arguments[3]), divisor > 0 else {
    fail("usage: lines|short-lines THREADS DIVISOR")
}
do {
    let figure: Double = try co_run { try timeLines(ofLengths: lengths, blocks: max(1_000_000 / divisor, 1)) }
    print(arguments[1], arguments[2], (figure * 100).rounded() / 100, "ns")
} catch {
    fail("\(error)")
}
