import FeedKit
import Foundation
import TestSupport
import Testing

@Suite struct FeedParsingTests {
    private func checkExpectations(in folder: URL) throws {
        for (name, expected) in try Expectation.all(in: folder) {
            let file = try document(at: folder.appending(path: name))
            if let feeds = expected.feeds {
                #expect(Set(try SubscriptionList(file).lines.map(\.address)).count == feeds, "\(name)")
                continue
            }
            let feed = try FeedParser.parse(file)
            #expect(feed.title == expected.title, "\(name)")
            // The one feed with no count has 50 posts under 48 ids.
            #expect(feed.entries.count == expected.count ?? 50, "\(name)")
            for (entry, fields) in zip(feed.entries, expected.entries ?? []) {
                let actual = [
                    "id": entry.id, "title": entry.title, "link": entry.link, "published": entry.published?.description,
                ]
                #expect(actual.filter { fields.keys.contains($0.key) } == fields, "\(name)")
            }
        }
    }

    @Test func quirkyFeedsGiveWhatTheirAuthorsMeant() throws { try checkExpectations(in: quirks) }

    @Test(.enabled(if: hasPublicFeeds)) func realFeedsGiveTheirExpectedValues() throws {
        try checkExpectations(in: publicFeeds)
    }

    @Test(arguments: [
        ("a < b, x<y and <3", "a < b, x<y and <3"),
        ("Vector<T> & friends", "Vector<T> & friends"),
        ("The &lt;b&gt; element", "The <b> element"),
        ("<![CDATA[<b>New</b> &amp; good]]>", "New & good"),
        ("An <i>unescaped</i> word", "An unescaped word"),
        ("Twice &amp;amp; &amp;#8217; escaped", "Twice & ’ escaped"),
        ("&unknown; &amp &copy=1 &", "&unknown; &amp &copy=1 &"),
        ("It&#146;s &#55357;&#56832; &#x0;&#27;&#x9B;ok", "It’s 😀 ok"),
        ("end ]]> \u{FFFF}here", "end ]]> here"),
        ("<![CDATA[R&D <!-- x]]> &eacute;<!-- a -- b -->", "R&D <!-- x é"),
        (" two\n\tlines&nbsp; ", "two lines"),
    ])
    func titleIsThePlainTextThatWasMeant(written: String, meant: String) throws {
        let feed = try parse(rss("<title>\(written)</title>", "<title>Q &amp; A</title>"))
        #expect(feed.entries.map(\.title) == [meant, "Q & A"])
    }

    @Test(arguments: [
        ("<title>&lt;b&gt;x&lt;/b&gt; &amp;amp;</title>", "<b>x</b> &amp;"),
        ("<title type='html'>&lt;b&gt;x&lt;/b&gt; &amp;amp; 1 &lt; 2</title>", "x & 1 < 2"),
        ("<title type='xhtml'><div xmlns='http://www.w3.org/1999/xhtml'>a <b>&lt;b&gt;</b></div></title>", "a <b>"),
        ("<title type='text/html' mode='base64'>PGI+eDwvYj4=</title>", "x"),
        ("<source><title>Elsewhere</title><id>2</id></source><title>Own</title>", "Own"),
    ])
    func atomTitleFollowsItsType(element: String, meant: String) throws {
        #expect(try parse(atom(element)).entries.map(\.title) == [meant])
    }

    @Test(arguments: [
        "<br />\n<b>Warning</b>: headers sent<?xml version='1.0'?>" + rss("<title>A</title>", "<title>B</title>"),
        rss("<title>A</title>", "<title>B</title>") + "<script>x</script> served in 0.1 s",
        rss("<title>A</title><description>x<br>y<p>z</div></description>", "<title>B</title>"),
        rss("<TITLE>A</title><author>Desk <desk@example.org></author>", "<title lang=en a='1' a='2'>B</title>"),
        rss("<dc:title>A</dc:title>", "<x:title>no</x:title><title>B</title>"),
        rss("<enclosure url='a?b&c'><title>A</title><item><title>B</title>"),
        "<rss><channel><item><title>A</title></item><item><title>B</title></item></channel>",
        "<rss xmlns='urn:own'><channel><item><title>A</title></item></channel><item><title>B</title></item></rss>",
        "<!DOCTYPE rss SYSTEM 'rss.dtd' [<!ENTITY a 'A'><!ENTITY b '&#66;'>]>"
            + rss("<title>&a;</title>", "<title>&b;</title>"),
        "<feed><entry><title>A</title></entry><entry/><entry><title>B</title></entry></feed>",
        #"{"version": 1, "title": "T", "items": [{"title": "A", "tags": 3}, null, {"title": "B\u0000"},]}"#,
    ])
    func almostAFeedLosesNoEntry(text: String) throws {
        #expect(try parse(text).entries.map(\.title) == ["A", "B"])
    }

    @Test func entryKeepsAuthorCategoriesContentAndEnclosure() throws {
        let item = """
            <guid>https://example.org/1</guid><dc:creator>Desk</dc:creator><category>a</category><category>b</category>
            <description>short</description><content:encoded>&lt;p&gt;long</content:encoded>
            <enclosure url="/1.mp3" type="audio/mpeg" length="12"/>
            """
        let json = """
            {"title": "T", "author": {"name": "Desk"}, "items": [{"id": "https://example.org/1", "url": "/1", "tags": ["a", "b"],
            "content_html": "<p>long", "attachments": [{"url": "/1.mp3", "mime_type": "audio/mpeg", "size_in_bytes": 12}]}]}
            """
        let entry = """
            <id>https://example.org/1</id><author><name>Desk</name><uri>x</uri></author><category term="a"/><category term="b"/>
            <content type="html">&lt;p&gt;long</content><link rel="enclosure" href="1.mp3" type="audio/mpeg" length="12"/>
            """
        for text in [rss(item), json, atom(entry)] {
            let entry = try #require(parse(text, url: "https://example.org/feed").entries.first)
            #expect([entry.link, entry.author, entry.content] == ["https://example.org/1", "Desk", "<p>long"])
            #expect(entry.categories == ["a", "b"])
            #expect([entry.enclosure?.url, entry.enclosure?.type] == ["https://example.org/1.mp3", "audio/mpeg"])
            #expect(entry.enclosure?.length == 12)
        }
    }

    @Test(arguments: [("", "<p>x</p>"), ("type='text'", "&lt;p&gt;x&lt;/p&gt;")])
    func atomContentIsHTMLIfItOnlyForgotToSaySo(type: String, meant: String) throws {
        #expect(try parse(atom("<content \(type)><![CDATA[<p>x</p>]]></content>")).entries.map(\.content) == [meant])
    }

    @Test func imageIsTheIconAndNotTheTitle() throws {
        let feed = try parse(
            "<rss><channel><image><title>Logo</title><url>i.png</url></image><title>T</title><link>http://a.example/b/</link></channel></rss>"
        )
        #expect([feed.title, feed.icon] == ["T", "http://a.example/b/i.png"])
    }

    @Test(arguments: [
        ("../x?a=1#f", "https://example.org/x?a=1#f"), ("//other.example/x", "https://other.example/x"),
        ("?p=2", "https://example.org/a/feed?p=2"), ("b%20c d", "https://example.org/a/b%20c%20d"),
        ("\n http://example.org/é \n", "http://example.org/é"),
    ])
    func linkIsResolvedAgainstTheFeed(written: String, meant: String) throws {
        #expect(try parse(rss("<link>\(written)</link>"), url: "https://example.org/a/feed").entries[0].link == meant)
    }

    @Test func entriesUnderOneIDStayOnlyIfTheyDiffer() throws {
        let first = "<guid>1</guid><title>A</title>"
        let feed = try parse(
            rss(first, first, first + "<description>more</description>", first + "<pubDate>2024-01-01</pubDate>"))
        #expect(feed.entries.map(\.content) == [nil, "more", nil])
    }

    @Test func brokenJSONStringsKeepTheirText() throws {
        let feed = try parse(
            #"{"title": "it\'s\#n\ud83d\ude00 \ud83d C:\dir", "items": [{"id": 7, "content_text": "a<b\nc"}]}"#)
        #expect(feed.title == "it's 😀 \u{FFFD} C:\\dir")
        #expect([feed.entries[0].id, feed.entries[0].content] == ["7", "a&lt;b<br>c"])
    }

    @Test func htmlBecomesReadableText() {
        let html =
            "<style>p{}</style><h1>T</h1><p>a\n b<br>c &amp; é&#27;[0m</p><ul><li>x<li>y</ul><pre>1\n 2</pre><script>s</script>"
        #expect(HTML.plainText(html) == "T\n\na b\nc & é\n\n- x\n- y\n\n1\n 2")
    }

    /// Pairing these tags takes time that grows with their square, far past the watchdog.
    @Test func strayEndTagsCostNoMoreThanOthers() async throws {
        let html = String(repeating: "<b></i>", count: 200_000) + "end"
        #expect(try await withWatchdog { HTML.plainText(html) } == "end")
    }

    @Test func listsReadAsPeopleSaveThem() throws {
        let plain =
            "\u{FEFF}# mine\r\n\r\n  http://a.example/f#x \"~A b\" ! \"x y\" z # note\r\nhttp://b.example/\t\r\n"
        let opml = """
            \u{FEFF}\r\n<OPML><body><outline TEXT="x y"><outline xmlurl="http://a.example/f#x" Title="A b"/></outline>
            <!-- <outline xmlUrl="http://c.example/"/> --><outline text="R&D "best"" XMLURL=" http://b.example/ "/></body></OPML>
            """
        for text in [plain, opml] {
            let lines = try SubscriptionList(Document(bytes: Array(text.utf8))).lines
            #expect(lines.map(\.address) == ["http://a.example/f#x", "http://b.example/"])
            #expect(lines.map(\.folder) == [["x y"], []])
            #expect(lines.first?.title == "A b")
        }
    }
}
