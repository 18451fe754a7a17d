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

    @Test func deadlineCostsLinesNothing() async throws {
        try await inCoroutine { folder in
            let pipe = try OpenPipe("pipe", in: folder)
            let lines = String.co_lines(of: pipe.url)
            pipe.send("a\nhalf")
            #expect(try lines.next() == "a")
            for _ in 1...3 {
                #expect(throws: CoError.timedOut) { try co_timeout(.milliseconds(3)) { try lines.next() } }
            }
            pipe.send(" and half\n")
            #expect(try lines.next() == "half and half" && !lines.isCancelled)

            #expect(throws: CoError.timedOut) { try co_timeout(.milliseconds(3)) { try lines.next() } }
            lines.cancel()
            pipe.send("ends the read that is still running\n")
            try waitUntil { try folder.descriptorCount("pipe") == 1 }
        }
    }

    @Test func deadlineWhileAPipeIsOpeningCostsChunksNothing() async throws {
        try await inCoroutine { folder in
            let url = try folder.makePipe("pipe")
            let chunks = Data.co_chunks(of: url)
            #expect(throws: CoError.timedOut) { try co_timeout(.milliseconds(3)) { try chunks.next() } }
            try Data([1, 2]).co_write(to: url).await()
            #expect(try chunks.all() == [Data([1, 2])])
        }
    }

    @Test(arguments: 0..<3 as Range<UInt64>) func deadlinesAtAnyMomentLoseAndRepeatNothing(seed: UInt64) async throws {
        try await inCoroutine { folder in
            var random = SeededGenerator(seed: seed)
            var timeouts = 0
            func compare<Element: Equatable>(_ make: () -> Generator<Element>) throws {
                let (expected, generator) = (try make().all(), make())
                var seen: [Element] = []
                while true {
                    do {
                        let limit = Duration.microseconds(random.below(4) == 0 ? 10_000 : random.below(60))
                        guard let element = try co_timeout(limit, { try generator.next() }) else { break }
                        seen.append(element)
                    } catch CoError.timedOut {
                        timeouts += 1
                    }
                }
                #expect(seen == expected && expected.count > 20)
            }
            let rows = (0..<300).map { "<n>\($0)\(String(repeating: "x", count: 2000))</n>\r\n" }
            let url = try folder.write("<all>" + rows.joined() + "</all>", to: "f")
            for number in 0..<20 { try folder.makeTree("\(number)/a/b", "\(number)/c") }
            try compare { String.co_lines(of: url) }
            try compare { Data.co_chunks(of: url, size: 10_000) }
            try compare { XMLEvent.co_parse(contentsOf: url) }
            try compare { FileManager.default.co_enumerator(atPath: folder.path) { $0 != "7/a" } }
            try compare {
                FileManager.default.co_enumerator(
                    at: folder.url, includingPropertiesForKeys: nil, options: .includesDirectoriesPostOrder)
            }
            #expect(timeouts > 0)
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
