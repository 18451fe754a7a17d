import FeedKit
import Foundation
import Testing

@Suite struct FeedContentTests {
    private static let xhtml = "xmlns='http://www.w3.org/1999/xhtml'"

    @Test func reportedFeedsGiveWhatTheirAuthorsMeant() throws {
        for (name, expected) in try Expectation.all(in: reports) {
            let entries = try FeedParser.parse(document(at: reports.appending(path: name))).entries
            #expect(entries.count == expected.count, "\(name)")
            for (entry, fields) in zip(entries, try #require(expected.entries)) {
                let actual = [
                    "id": entry.id, "title": entry.title, "author": entry.author, "content": entry.content,
                    "published": entry.published?.description,
                ]
                for (key, value) in fields {
                    let parts = key.components(separatedBy: "_")
                    let (text, meant) = (try #require(actual[parts[0]] ?? nil, "\(name)"), try #require(value))
                    #expect(parts.count == 1 ? text == meant : text.contains(meant) == (parts[1] == "has"), "\(name)")
                }
            }
        }
    }

    @Test(arguments: [
        ("<content type='application/pdf'>JVBERg==</content>", "S"),
        ("<content type='text/html' src='http://a.example/'/>", "S"),
        ("<content type='image/svg+xml'><svg><text>x</text></svg></content>", "S"),
        ("<content type='html'> </content>", "S"),
        ("<content type='TEXT/Plain; charset=utf-8'>a &lt; b</content>", "a &lt; b"),
        ("<content type='xhtml'> <div \(xhtml)>a &lt; <div>b</div></div> </content>", "a &lt; <div>b</div>"),
        ("<content type='xhtml'><div \(xhtml)>a &amp; b</div></content>", "a &amp; b"),
        (
            "<content type='xhtml' xmlns:x='http://www.w3.org/1999/xhtml'><x:div><x:b>a</x:b></x:div></content>",
            "<b>a</b>"
        ),
        ("<content type='xhtml'><div \(xhtml)/></content>", "S"),
        ("<content type='html'>&lt;div>a&lt;/div></content>", "<div>a</div>"),
        ("<content type='html'>a&#146;b&amp;#x93;c<![CDATA[&#151;&#38;]]></content>", "a’b“c—&#38;"),
        ("<content>&#27;[32mgreen&#27;[0m</content>", "green"),
    ])
    func atomContentIsWhatAPersonCanRead(element: String, meant: String) throws {
        #expect(try parse(atom(element + "<summary>S</summary>")).entries.map(\.content) == [meant])
    }

    @Test(arguments: [
        (
            "<content type='html' xml:base='b/'>&lt;img src=c?x&amp;amp;y></content>",
            #"<img src="http://a.example/b/c?x&amp;y">"#
        ),
        (
            "<summary type='html'>&lt;img srcset='a 1x, /b 2x'> src='c'</summary>",
            "<img srcset='http://a.example/a 1x, http://a.example/b 2x'> src='c'"
        ),
        ("<content type='html'>&lt;a href='#n'>&lt;a href='mailto:x'></content>", "<a href='#n'><a href='mailto:x'>"),
        (
            "<content type='xhtml'><div \(xhtml) xml:base='b/'><a xml:base='c/' href='d'>x</a></div></content>",
            #"<a href="http://a.example/b/c/d">x</a>"#
        ),
    ])
    func linksInContentAreAbsolute(element: String, meant: String) throws {
        #expect(try parse(atom(element), url: "http://a.example/feed").entries.map(\.content) == [meant])
    }

    @Test func namesAndDatesThatWereEscapedForHTMLAreRead() throws {
        let item = """
            <author><![CDATA[O&#146;Neil &amp; Co]]></author><category><![CDATA[R&amp;D]]></category>
            <category>Q&amp;A</category><pubDate><![CDATA[Tue, 05 Mar 2024 16:30:00 &#43;0200]]></pubDate>
            """
        let entry = try parse("<rss><channel><item>\(item)</item></channel></rss>").entries[0]
        #expect(entry.author == "O’Neil & Co")
        #expect(entry.categories == ["R&D", "Q&A"])
        #expect(entry.published?.description == "2024-03-05T14:30:00Z")
    }

    @Test func authorWithNoNameGoesByTheAddress() throws {
        let author = "<author><email>a@b.example</email><uri>http://b.example/</uri></author>"
        #expect(try parse(atom(author)).entries.map(\.author) == ["a@b.example"])
    }

    @Test func authorIsTheEntrysThenItsSourcesThenTheFeeds() throws {
        let source = "<source><author><name>Source</name></author></source>"
        let feed = """
            <feed xmlns='http://www.w3.org/2005/Atom'><entry><id>1</id>\(source)<author><name>Own</name></author></entry>
            <entry><id>2</id>\(source)</entry><entry><id>3</id><source><id>x</id></source></entry>
            <author><name>Feed</name></author></feed>
            """
        #expect(try parse(feed).entries.map(\.author) == ["Own", "Source", "Feed"])
    }

    @Test func entryAloneIsReadEvenIfItNeedsRepair() throws {
        let text = "<a:entry xmlns:a='http://www.w3.org/2005/Atom'><a:title>R&D</a:title></a:entry>"
        #expect(try parse(text).entries.map(\.title) == ["R&D"])
    }

    @Test func pageAnnouncesOnlyItsFeeds() throws {
        let page = """
            <!doctype html><base href="/blog/"><!-- <link rel=alternate type=application/rss+xml href=old> -->
            <link rel="alternate" hreflang="de" href="/de/"><link rel="alternate" type="application/json" href="/api">
            <LINK HREF='a?x&amp;y' TYPE='Application/RSS+XML; charset=utf-8' REL='home Alternate'>
            <link rel=alternate type=application/rss+xml href="file:///notes">
            <link rel=alternate type=application/feed+json href=//b.example/f>
            """
        #expect(
            try HTML.feeds(announcedBy: Document(bytes: Array(page.utf8), url: "https://a.example/x")) == [
                "https://a.example/blog/a?x&y", "https://b.example/f",
            ])
    }
}
