import CoKitLinux
import Foundation
import TestSupport
import Testing

/// A blocking pipe with a reader on it.
private final class ReadPipe: Sendable {
    let reader: CoReader
    let ends = Pipe()

    init() { reader = CoReader(descriptor: ends.fileHandleForReading.fileDescriptor) }

    func send(_ bytes: some Collection<UInt8>) throws { try ends.fileHandleForWriting.write(contentsOf: Data(bytes)) }
    func finish() throws { try ends.fileHandleForWriting.close() }
}

extension CoReader {
    func allLines() throws -> [String] {
        var lines: [String] = []
        while let line = try line() { lines.append(line) }
        return lines
    }
}

private func expectTimeout<T>(_ body: () throws -> T, sourceLocation: SourceLocation = #_sourceLocation) {
    #expect(throws: CoError.timedOut, sourceLocation: sourceLocation) { try co_timeout(.milliseconds(2), body) }
}

@Suite struct ReaderTests {
    @Test(arguments: [
        ("", []), ("\n", [""]), ("a", ["a"]), ("a\r\n\r\nb\n", ["a", "", "b"]), ("50%\r100%\n\r", ["50%\r100%", "\r"]),
        ("\u{FEFF}é😀\n\u{FEFF}\0", ["é😀", "\u{FEFF}\0"]), ("\u{FEFF}", []), ("a\né\nb\n", ["a", "é", "b"]),
    ])
    func linesAreTheSameHoweverTheBytesArrive(text: String, expected: [String]) async throws {
        try await inCoroutine {
            for size in [1, 2, 100] {
                let pipe = ReadPipe()
                let lines = co_async { try pipe.reader.allLines() }
                for start in stride(from: 0, to: text.utf8.count, by: size) {
                    try pipe.send(text.utf8.dropFirst(start).prefix(size))
                    try co_delay(.milliseconds(1))
                }
                try pipe.finish()
                #expect(try lines.await() == expected)
                #expect(try pipe.reader.line() == nil && pipe.reader.read() == nil)
            }
        }
    }

    @Test func callThatThrowsHasConsumedNothing() async throws {
        try await inCoroutine { () throws in
            let pipe = ReadPipe()
            let reader = pipe.reader
            try pipe.send("abc\r".utf8)
            expectTimeout { try reader.line(limit: 3) }
            expectTimeout { try reader.exactly(.max) }
            try pipe.send("\ncaf".utf8 + [0xE9] + "\nrest".utf8)
            try pipe.finish()
            #expect(throws: CoError.timedOut) { try co_timeout(.zero) { try reader.line() } }
            let long = #expect(throws: ReadError.self) { try reader.line(limit: 2) }
            #expect(long?.kind == .lineTooLong && long?.description == "the line is longer than 2 bytes")
            #expect(try reader.line(limit: 3) == "abc")
            let notText = #expect(throws: ReadError.self) { try reader.line() }
            #expect(notText?.kind == .notText)
            #expect(try reader.lineBytes() == Data("caf".utf8 + [0xE9]))
            let early = #expect(throws: ReadError.self) { try reader.exactly(5) }
            #expect(early?.kind == .endedEarly)
            #expect(
                try [reader.exactly(0), reader.read(upTo: 1), reader.exactly(3)]
                    == ["", "r", "est"].map { Data($0.utf8) })
            #expect(throws: CoError.misuse) { try reader.exactly(-1) }
            #expect(throws: CoError.misuse) { try reader.read(upTo: 0) }
            #expect(throws: CoError.misuse) { try reader.line(limit: -1) }
            #expect(fcntl(pipe.ends.fileHandleForReading.fileDescriptor, F_GETFL) & O_NONBLOCK == 0)
        }
    }

    @Test func skippingALineGetsPastAnyBadOne() async throws {
        try await inCoroutine { () throws in
            let pipe = ReadPipe()
            let reader = pipe.reader
            try pipe.send("too long\r\n".utf8 + [0xE9] + "\na\nhalf".utf8)
            for _ in 0..<2 {
                #expect(throws: ReadError.self) { try reader.line(limit: 3) }
                try reader.skipLine()
            }
            #expect(try reader.line() == "a")
            for _ in 0..<2 { expectTimeout { try reader.skipLine() } }
            try pipe.send(" and half\nb\nhalf".utf8)
            try reader.skipLine()
            #expect(try reader.line() == "b")
            expectTimeout { try reader.skipLine() }
            try pipe.send(" and half\nc\n".utf8)
            #expect(try reader.line() == "c")
            expectTimeout { try reader.skipLine() }
            try pipe.send("d\nno end".utf8)
            try pipe.finish()
            #expect(try reader.line() == "d")
            for _ in 0..<2 { try reader.skipLine() }
            #expect(try reader.read() == nil)

            let long = try CoProcess(["sh", "-c", "head -c 5000000 /dev/zero; echo; echo next"]).output
            try long.skipLine()
            #expect(try long.allLines() == ["next"])
        }
    }

    @Test func badTextIsNoticedAfterAReadThatWasAllASCII() async throws {
        try await inCoroutine { () throws in
            let pipe = ReadPipe()
            try pipe.send("a\nb".utf8)
            #expect(try pipe.reader.line() == "a")
            try pipe.send([0xE9, 0x0A])
            #expect(throws: ReadError.self) { try pipe.reader.line() }
        }
    }

    @Test func readingToTheEndWaitsForItAndStopsAtTheLimit() async throws {
        try await inCoroutine { () throws in
            let pipe = ReadPipe()
            try pipe.send("abcd".utf8)
            expectTimeout { try pipe.reader.readToEnd().count }
            let large = #expect(throws: ReadError.self) { try pipe.reader.readToEnd(limit: 3) }
            #expect(large?.kind == .tooLarge)
            try pipe.finish()
            #expect(try pipe.reader.readToEnd(limit: 4) == Data("abcd".utf8) && pipe.reader.readToEnd().isEmpty)
        }
    }

    @Test(arguments: 0..<4 as Range<UInt64>) func anyMixOfCallsAndDeadlinesReadsAFileWhole(seed: UInt64) async throws {
        try await inCoroutine {
            var random = SeededGenerator(seed: seed)
            let lengths = (0..<200).map { $0 % 40 == 0 ? random.below(300_000) : random.below(2000) }
            let text = Data(lengths.map { String(repeating: "\($0 % 10)", count: $0) + "\n" }.joined().utf8)
            let folder = try TemporaryFolder()
            defer { folder.remove() }
            let file = try FileHandle(forReadingFrom: folder.write(text, to: "f"))
            let reader = CoReader(descriptor: file.fileDescriptor)
            var seen = Data()
            while seen.count < text.count {
                let count = 1 + random.below(min(5000, text.count - seen.count))
                do {
                    seen += try co_timeout(.microseconds(random.below(200))) {
                        switch count % 3 {
                        case 0: try Data((reader.line()! + "\n").utf8)
                        case 1: try reader.exactly(count)
                        default: try reader.read(upTo: count)!
                        }
                    }
                } catch CoError.timedOut {}
            }
            #expect(try seen == text && reader.read() == nil)
            try file.close()
        }
    }

    @Test func endlessLineIsRefusedAndABadDescriptorIsNamed() async throws {
        try await inCoroutine {
            let zeros = try FileHandle(forReadingFrom: URL(fileURLWithPath: "/dev/zero"))
            #expect(throws: ReadError.self) { try CoReader(descriptor: zeros.fileDescriptor).line() }
            try zeros.close()
            for number: Int32 in [-1, 1 << 30] {
                let error = #expect(throws: SystemCallError.self) { try CoReader(descriptor: number).line() }
                #expect(error?.code == EBADF)
            }
        }
    }

    @Test func coroutinesOnSeveralThreadsEachGetWholeLines() async throws {
        try await inCoroutine {
            let (process, pool) = (try CoProcess(["seq", "50000"]), CoPool(threads: 3))
            let shares = (0..<4).map { _ in co_async(on: pool) { try process.output.allLines() } }
            #expect(try Promise.all(shares).await().joined().map { Int($0)! }.sorted() == Array(1...50_000))
        }
    }

    @Test func outsideACoroutineACallSucceedsIfItNeedNotWait() throws {
        let pipe = ReadPipe()
        try pipe.send("a\nb".utf8)
        #expect(try pipe.reader.line() == "a")
        #expect(throws: CoError.outsideCoroutine) { try pipe.reader.line() }
        #expect(try pipe.reader.read() == Data("b".utf8))
    }

    @Test func connectionAndItsReaderShareOneStream() async throws {
        try await inCoroutine {
            let listener = try TCPListener(host: "127.0.0.1", port: 0)
            let client = try TCPConnection.connect(host: "127.0.0.1", port: listener.address.port)
            var server: TCPConnection? = try listener.accept()
            try client.write("head\r\n1234")
            #expect(try server?.reader.line() == "head")
            #expect(try server?.read(upTo: 2) == Data("12".utf8))
            #expect(try server?.reader.exactly(2) == Data("34".utf8))
            server = nil
            #expect(try client.reader.line() == nil)
            client.close()
            #expect(throws: CoError.closed) { try client.read() }
        }
    }
}
