import BenchKit
import CoKitLinux
import Foundation

/// Writes lines of mixed lengths, and returns the nanoseconds for each.
private func writeLines(_ bench: Bench, to writer: CoWriter, thenCount: () throws -> Int) throws -> Figure {
    let blocks: Int = bench.size(600_000)
    let lines: [String] = usualLengths.map { String(repeating: "x", count: $0) + "\n" }
    return try measure(blocks * lines.count, "ns/line", expecting: blocks * lines.joined().utf8.count) {
        for _ in 0..<blocks {
            for line: String in lines { try writer.write(line) }
        }
        try writer.flush()
        return try thenCount()
    }
}

@Sendable func writeFile(_ bench: Bench) throws -> Figure {
    let path: String = FileManager.default.temporaryDirectory.appending(path: "cokit-writer-\(getpid())").path
    let file: Int32 = open(path, O_WRONLY | O_CREAT | O_EXCL, 0o600)
    unlink(path)
    defer { close(file) }
    return try writeLines(bench, to: CoWriter(descriptor: file)) { lseek(file, 0, SEEK_END) }
}

@Sendable func writeSocket(_ bench: Bench) throws -> Figure {
    let (client, server): (TCPConnection, TCPConnection) = try connectedPair()
    let received: Promise<Int> = co_async { try countBytes(from: server) }
    return try writeLines(bench, to: CoWriter(client)) {
        try client.closeWrite()
        return try received.await()
    }
}
