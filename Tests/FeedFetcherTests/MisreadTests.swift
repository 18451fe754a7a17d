import FeedKit
import Foundation
import TestSupport
import Testing

@Suite struct FeedMisreadTests {
    @Test func feedsThatLostEntriesGiveWhatTheirAuthorsMeant() async throws {
        let program = try Program()
        let expected = try JSONSerialization.jsonObject(with: Data(contentsOf: losses.appending(path: "expected.json")))
        for (name, wanted) in try #require(expected as? [String: [String: Any]]) {
            let output = try await program.run(["parse", losses.appending(path: name).path]).stdout
            let feed = try JSONSerialization.jsonObject(with: Data(output.utf8)) as? [String: Any]
            let entries = try #require(feed?["entries"] as? [[String: Any]])
            #expect(entries.count == wanted["count"] as? Int, "\(name)")
            for (entry, fields) in zip(entries, try #require(wanted["entries"] as? [[String: Any]])) {
                for (key, value) in fields {
                    let parts = key.components(separatedBy: "_")
                    let text = try #require(entry[parts[0]], "\(name)")
                    if parts.count == 1 {
                        #expect(NSArray(array: [text]) == NSArray(array: [value]), "\(name)")
                    } else {
                        #expect("\(text)".contains("\(value)") == (parts[1] == "has"), "\(name)")
                    }
                }
            }
        }
    }

    @Test(arguments: [
        "<itunes:category text='Arts'>", "<itunes:category text='a'><itunes:category text='b'/>", "<ttl>60", "<x:y>",
        "<image><url>i.png</url>", "<category>a<category>b", "<description>a <b>b</b><p>c",
        "<itunes:owner><itunes:name>n</itunes:name>",
    ])
    func unclosedTagHidesNothingAfterIt(tag: String) throws {
        let item = "<item>\(tag)<title>A</title>\(tag)<guid>1</guid></item>"
        let feed = try parse(
            "<rss><channel>\(tag)<title>T</title>\(item)\(tag)\(item.replacing(">1<", with: ">2<"))</channel></rss>")
        #expect(feed.title == "T" && feed.entries.map { [$0.id, $0.title] } == [["1", "A"], ["2", "A"]])
    }

    @Test func unclosedTagKeepsItsOwnContent() throws {
        let entry = try parse(atom("<author><name>Desk</name><content type='xhtml'>a <b>b</b><id>1</id>")).entries[0]
        #expect([entry.author, entry.content, entry.id] == ["Desk", "a <b>b</b>", "1"])
    }

    @Test(arguments: [
        ("&lt;![CDATA[A &amp; B]]&gt;", "A & B"), ("&amp;lt;![CDATA[A]]&amp;gt;", "A"),
        (" &lt;![CDATA[ A ]]&gt;\n", "A"),
        ("<![CDATA[<![CDATA[A]]]]><![CDATA[>]]>", "A"), ("Use &lt;![CDATA[x]]&gt;", "Use <![CDATA[x]]>"),
    ])
    func escapedCDATAMarkersAreNoText(written: String, meant: String) throws {
        #expect(try parse(rss("<title>\(written)</title>")).entries[0].title == meant)
    }

    @Test(arguments: [
        "<enclosure url='a.jpg'/><enclosure url='b'/>",
        "<enclosure url='a' type='image/png'/><media:content url='b' type='video/mp4'/>",
        "<media:group><media:content url='a' type='IMAGE/png'/><media:content url='b' type='audio/ogg'/></media:group>",
        "<enclosure url='b' type='image/png'/>",
    ])
    func pictureHidesNoOtherEnclosure(elements: String) throws {
        #expect(try parse(rss(elements)).entries[0].enclosure?.url == "b")
    }

    @Test(arguments: [
        ("CST", "zh_TW", "04:00"), ("CST", "en-US", "18:00"), ("+0000 CST", "zh", "12:00"), ("IST", "he", "10:00"),
        ("IST", "en-IE", "11:00"), ("IST", "hi", "06:30"), ("PST", "en-PH", "04:00"), ("AST", "es-AR", "16:00"),
    ])
    func languageSettlesAZone(zone: String, language: String, clock: String) throws {
        let text = rss("<pubDate>5 Mar 2024 12:00 \(zone)</pubDate>").replacing(
            "</channel>", with: "<language>\(language)</language></channel>")
        #expect(try parse(text).entries[0].published?.description == "2024-03-05T\(clock):00Z")
    }

    @Test func placeholderGivesWayToARealDate() throws {
        for text in [
            rss("<pubDate>Wed, 31 Dec 1969 19:00:00 EST</pubDate><dc:date>2024-03-05</dc:date>"),
            rss("<pubDate>1 janvier 1970</pubDate><dc:date>2024-03-05</dc:date>"),
            #"{"title": "T", "items": [{"date_published": "1970-01-01T01:00:00+01:00", "date_modified": "2024-03-05"}]}"#,
        ] {
            #expect(try parse(text).entries[0].published?.description == "2024-03-05T00:00:00Z")
        }
    }

    @Test func itemFromTheFutureIsAsOldAsItsFirstFetch() throws {
        let shelf = try Shelf()
        for year in [2098, 2099] { try shelf.save([item("id=1 title=A pubDate=\(year)-01-01")]) }
        #expect(try shelf.database.itemIDs(since: Timestamp(seconds: Int(Date.now.timeIntervalSince1970) + 60)) == [])
        #expect(try shelf.items.map(\.entry.published?.description) == ["2099-01-01T00:00:00Z"])
    }

    @Test func importedTitleAndCategoryStay() async throws {
        let program = try Program()
        let feed = try program.folder.write(rss("<title>A</title>"), to: "feed")
        try program.folder.write(
            "<opml><body><outline text='Mine' category='/a/b c,/d' xmlUrl='\(feed)'/></body></opml>", to: "list")
        try await program.run(["import", "list"])
        try await program.run(["fetch"])
        #expect(try await program.feeds().map { [$0.title!] + $0.folder } == [["Mine", "a", "b c"]])
    }
}
