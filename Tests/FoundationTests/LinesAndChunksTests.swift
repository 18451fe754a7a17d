import CoKitLinux
import Foundation
import TestSupport
import Testing

@Suite struct LinesAndChunksTests {
    @Test func linesEndAsPeopleSaveThem() async throws {
        try await inCoroutine { folder in
            let cases: [(String, [String])] = [
                ("", []), ("\u{FEFF}", []), ("\n", [""]), ("a", ["a"]), ("a\nb\n", ["a", "b"]),
                ("\u{FEFF}a\r\n\r\nb", ["a", "", "b"]), ("a\rb\n\r\n\r", ["a", "b", "", ""]),
                ("\u{10A}\u{A00}\0", ["\u{10A}\u{A00}\0"]),
            ]
            for (text, expected) in cases {
                for encoding in [
                    String.Encoding.utf8, .utf16LittleEndian, .utf16BigEndian, .utf32LittleEndian, .utf32BigEndian,
                ] {
                    let url = try folder.write(#require(text.data(using: encoding)), to: "f")
                    let declared = text.hasPrefix("\u{FEFF}") ? .utf8 : encoding
                    #expect(
                        try String.co_lines(of: url, encoding: declared).all() == expected,
                        "\(text.debugDescription) \(encoding)")
                }
            }
        }
    }

    @Test func linesSurviveEveryCutBetweenReads() async throws {
        try await inCoroutine { folder in
            for padding in (65_536 - 8)...65_536 {
                let first = String(repeating: "x", count: padding) + "é😀"
                let url = try folder.write(first + "\r\nlast", to: "f")
                #expect(try String.co_lines(of: url).all() == [first, "last"])
            }
        }
    }

    @Test func badLineThrowsWithItsNumberAfterTheGoodOnes() async throws {
        try await inCoroutine { folder in
            let url = try folder.write(Data("one\ntwo\ncaf".utf8) + [0xE9, 0x0A], to: "f")
            let lines = String.co_lines(of: url)
            #expect(try [lines.next(), lines.next()] == ["one", "two"])
            expectFailure(.fileReadInapplicableStringEncoding, saying: "Line 3") { _ = try lines.next() }
            #expect(try String.co_lines(of: url, encoding: .isoLatin1, maximumLength: 4).all().last == "café")
            expectFailure(.fileReadTooLarge, saying: "Line 3") {
                _ = try String.co_lines(of: url, maximumLength: 3).all()
            }
            expectFailure(.fileReadNoSuchFile) { _ = try String.co_lines(of: folder.file("missing")).next() }
        }
    }

    @Test func lineWithNoEndIsRefusedWithoutReadingItAll() async throws {
        try await inCoroutine { folder in
            let url = try folder.write("", to: "sparse")
            try #require(truncate(url.path, 1 << 36) == 0)
            expectFailure(.fileReadTooLarge) { _ = try String.co_lines(of: url, maximumLength: 100_000).next() }
            #expect(try Data.co_chunks(of: url).next()?.count == 65_536)
        }
    }

    @Test(arguments: [7, 65_536, 100_000, 1 << 20]) func chunksHaveTheSizeAskedFor(size: Int) async throws {
        try await inCoroutine { folder in
            let data = Data((0..<150_000).map { UInt8(truncatingIfNeeded: $0 &* 31 >> 3) })
            let chunks = try Data.co_chunks(of: folder.write(data, to: "f"), size: size).all()
            #expect(chunks.reduce(into: Data()) { $0 += $1 } == data)
            #expect(chunks.dropLast().allSatisfy { $0.count == size && $0.startIndex == 0 })
            expectFailure(.featureUnsupported) { _ = try Data.co_chunks(of: folder.file("f"), size: 0).next() }
        }
    }

    @Test func fileIsOpenOnlyWhileItIsBeingRead() async throws {
        try await inCoroutine { folder in
            let lines = String.co_lines(of: try folder.write("a\nb\n", to: "f"))
            #expect(try folder.descriptorCount("f") == 0)
            #expect(try lines.next() == "a")
            #expect(try folder.descriptorCount("f") == 1)
            lines.cancel()
            try waitUntil { try folder.descriptorCount("f") == 0 }
        }
    }

    @Test func waitForALineCanTimeOut() async throws {
        try await inCoroutine { folder in
            let pipe = try OpenPipe("pipe", in: folder)
            let lines = String.co_lines(of: pipe.url)
            pipe.send("a\n")
            #expect(try lines.next() == "a")
            #expect(throws: CoError.timedOut) { try co_timeout(.milliseconds(10)) { try lines.next() } }
            pipe.send("b\n")
            try waitUntil { try folder.descriptorCount("pipe") == 1 }
        }
    }

    @Test func generatorsWorkWithNoCoroutineAround() async throws {
        let folder = try TemporaryFolder()
        defer { folder.remove() }
        let url = try folder.write("<a>\n</a>", to: "f")
        let counts = try await withWatchdog {
            [
                Array(String.co_lines(of: url)).count, Array(Data.co_chunks(of: url, size: 1)).count,
                Array(XMLEvent.co_parse(contentsOf: url)).count,
                Array(FileManager.default.co_enumerator(atPath: folder.path)).count,
            ]
        }
        #expect(counts == [2, 8, 3, 1])
    }
}
