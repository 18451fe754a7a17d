import FeedKit
import Foundation
import TestSupport
import Testing

@Suite struct FeedRefusalTests {
    @Test(arguments: [
        (" \n", ParseError.empty), ("Not found", .notAFeed), ("<rss/>", .notAFeed), ("<svg/>", .notAFeed),
        (#"{"error": "no"}"#, .notAFeed), ("<!DOCTYPE html><p>Sign in", .webPage), ("<html><body/></html>", .webPage),
        ("<opml><body/></opml>", .subscriptionList), ("<rss><channel><item><title>A</title></item>", .cutShort),
        (#"{"title": "T", "items": [{"id": "1"#, .cutShort),
    ])
    func whatIsNotAWholeFeedIsRefusedByCause(text: String, cause: ParseError) {
        #expect(throws: cause) { try parse(text) }
    }

    @Test func documentPastALimitIsRefused() {
        func many(_ count: Int, _ text: (Int) -> String) -> String { (0..<count).map(text).joined() }
        let entities = many(9) { (level) in "<!ENTITY e\(level + 1) '\(many(10) { _ in "&e\(level);" })'>" }
        let cases: [(String, Limit)] = [
            (rss(many(300) { _ in "<a>" }), .depth),
            (rss("&" + many(300) { _ in "<a>" }), .depth),
            ("{\"items\":" + many(300) { _ in "[" }, .depth),
            ("<!DOCTYPE rss [<!ENTITY a '&a;'>]>" + rss("&a;"), .entityBytes),
            ("<!DOCTYPE rss [<!ENTITY e0 '\(many(999) { _ in "x" })'>\(entities)]>" + rss("&e9;"), .entityBytes),
            ("<!DOCTYPE rss [<!ENTITY e0 ''>\(entities)]>" + rss("<a b='&e9;'/>"), .entityBytes),
            (
                atom(
                    "<content type='html' xml:base='http://a.example/\(many(2000) { _ in "b" })/'><![CDATA[\(many(35_000) { _ in "<a href=c>" })]]></content>"
                ), .linkBytes
            ),
            (rss("<a \(many(300) { "a\($0)='' " })/>"), .attributes),
            (rss("<a \(many(100_000) { "a\($0)='' " })/>"), .attributes),
            (rss("<a \(many(600) { "xmlns:a\($0)='urn:a' " })/>"), .namespaces),
            (rss(many(21_000) { "<a\($0)/>" }), .names),
            (rss(many(21_000) { "<?a\($0)?>" }), .names),
            ("{\"title\": \"T\", \"items\": [\(many(100_001) { _ in "0," })0]}", .entries),
        ]
        for (text, limit) in cases { #expect(throws: ParseError.overLimit(limit)) { try parse(text) } }
    }

    @Test func entityNeverReadsAFile() throws {
        let folder = try TemporaryFolder()
        defer { folder.remove() }
        let note = try folder.write("private", to: "note")
        let dtd = try folder.write("<!ENTITY b 'private'>", to: "dtd")
        let doctype = "<!DOCTYPE rss SYSTEM '\(dtd)' [<!ENTITY a SYSTEM '\(note)'><!ENTITY % p SYSTEM '\(dtd)'>%p;]>"
        #expect(try parse(doctype + rss(title: "&a; &b;")).title == "&a; &b;")
    }

    /// `COKIT_FEED_MUTATIONS` sets how many seeds are tried on each file.
    @Test func mutatedFeedIsReadCleanlyOrRefused() async throws {
        let rounds = ProcessInfo.processInfo.environment["COKIT_FEED_MUTATIONS"].flatMap { UInt64($0) } ?? 100
        let files = try [quirks, reports, losses, samples].flatMap {
            try FileManager.default.contentsOfDirectory(at: $0, includingPropertiesForKeys: nil)
        }
        .filter { ["xml", "atom", "json"].contains($0.pathExtension) && $0.lastPathComponent != "expected.json" }
        let (read, faults) = try await withWatchdog {
            var (read, faults) = (0, [String]())
            for file in files {
                let original = try document(at: file).bytes
                for seed in 0..<rounds {
                    do {
                        let feed = try FeedParser.parse(Document(bytes: Self.mutate(original, seed: seed)))
                        let shown =
                            feed.entries.flatMap { [$0.id, $0.title, $0.link, $0.content.map(HTML.plainText)] } + [
                                feed.title
                            ]
                        if shown.contains(where: { $0?.unicodeScalars.contains(where: Self.isControl) == true }) {
                            faults.append("\(file.lastPathComponent), seed \(seed)")
                        }
                        read += 1
                    } catch is ParseError {}
                }
            }
            return (read, faults)
        }
        #expect(faults == [])
        #expect(read > files.count * Int(rounds) / 3, "most damage should be survived")
    }

    private static func isControl(_ scalar: Unicode.Scalar) -> Bool {
        scalar.properties.generalCategory == .control && scalar != "\n" && scalar != "\t"
    }

    private static func mutate(_ original: [UInt8], seed: UInt64) -> [UInt8] {
        let pieces = [
            "<", ">", "&", "\"", "'", "\\", "/", "\u{1B}", "\u{9B}", "&#27;", "<![CDATA[", "]]>", "<item>", "</", "\\u",
            ":", "99999999999999999999",
        ]
        var random = SeededGenerator(seed: seed)
        var bytes = original
        for _ in 0..<Int.random(in: 1...4, using: &random) {
            let start = Int.random(in: bytes.indices, using: &random)
            let range = start..<min(bytes.count, start + Int.random(in: 1...30, using: &random))
            switch Int.random(in: 0..<4, using: &random) {
            case 0: bytes[start] = UInt8.random(in: 0...255, using: &random)
            case 1: bytes.removeSubrange(range)
            case 2: bytes.insert(contentsOf: bytes[range], at: Int.random(in: bytes.indices, using: &random))
            default: bytes.insert(contentsOf: pieces.randomElement(using: &random)!.utf8, at: start)
            }
        }
        return bytes
    }
}
