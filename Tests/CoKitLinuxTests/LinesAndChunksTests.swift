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

    @Test(
        arguments: [
            (.isoLatin1, "éÿ", [0xE9, 0xFF]),
            (.isoLatin2, "żł", [0xBF, 0xB3]),
            (.windowsCP1250, "čš", [0xE8, 0x9A]),
            (.ascii, "a", [0x61]),
            (.windowsCP1251, "да", [0xE4, 0xE0]),
            (.windowsCP1252, "“€", [0x93, 0x80]),
            (.windowsCP1253, "λό", [0xEB, 0xFC]),
            (.windowsCP1254, "ığ", [0xFD, 0xF0]),
            (.macOSRoman, "ƒ†é", [0xC4, 0xA0, 0x8E]),
            (.shiftJIS, "表\\~a", [0x95, 0x5C, 0x5C, 0x7E, 0x61]),
            (.japaneseEUC, "日a", [0xC6, 0xFC, 0x61]),
            (.utf16LittleEndian, "é😀", [0xE9, 0x00, 0x3D, 0xD8, 0x00, 0xDE]),
            (.utf32, "😀", [0x00, 0x01, 0xF6, 0x00]),
        ] as [(String.Encoding, String, [UInt8])])
    func linesInOtherEncodingsSurviveEveryCut(encoding: String.Encoding, word: String, unit: [UInt8]) async throws {
        try await inCoroutine { folder in
            let counts = (0..<200).map { $0 == 100 ? 30_000 : $0 }
            let end: [UInt8] =
                encoding == .utf32
                ? [0, 0, 0, 13, 0, 0, 0, 10] : encoding == .utf16LittleEndian ? [13, 0, 10, 0] : [13, 10]
            let bytes = counts.reduce(into: [UInt8]()) { (bytes, count) in
                for _ in 0..<count { bytes += unit }
                bytes += end
            }
            let lines = try String.co_lines(of: folder.write(Data(bytes), to: "f"), encoding: encoding).all()
            let isSame = lines == counts.map { String(repeating: word, count: $0) }
            #expect(isSame, "\(encoding)")
        }
    }

    @Test func faultInAnotherEncodingIsFoundInItsLine() async throws {
        try await inCoroutine { folder in
            let good = try #require("a\nbc\n".data(using: .utf16LittleEndian))
            for bad: [UInt8] in [[0x41], [0x00, 0xD8], [0x00, 0xDC, 0x0A, 0x00, 0x41, 0x00]] {
                let lines = String.co_lines(of: try folder.write(good + bad, to: "f"), encoding: .utf16LittleEndian)
                #expect(try [lines.next(), lines.next()] == ["a", "bc"])
                expectFailure(.fileReadInapplicableStringEncoding, saying: "Line 3") { _ = try lines.next() }
            }
            let url = try folder.write(good, to: "f")
            expectFailure(.fileReadTooLarge, saying: "Line 2") {
                _ = try String.co_lines(of: url, encoding: .utf16LittleEndian, maximumLength: 3).all()
            }
            expectFailure(.fileReadUnknownStringEncoding) { _ = try String.co_lines(of: url, encoding: .symbol).all() }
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
            #expect(try folder.descriptors(on: "f").count == 0)
            #expect(try lines.next() == "a")
            #expect(try folder.descriptors(on: "f").count == 1)
            lines.cancel()
            try waitUntil { try folder.descriptors(on: "f").count == 0 }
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
            try waitUntil { try folder.descriptors(on: "pipe").count == 1 }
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
