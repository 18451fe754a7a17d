import Foundation
import TestSupport
import Testing

@Suite(.serialized) struct FeedCommandTests {
    let program: Program
    let files = ["harbour.xml", "observatory.atom", "bakery.json"].map { samples.appending(path: $0).path }

    init() throws { program = try Program() }

    @Test func itemsAreListedFilteredShownAndMarked() async throws {
        #expect(try await program.items() == [])
        try await program.run(["fetch"] + files)
        let all = try await program.items()
        #expect(all.map { $0.title?.prefix(6) } == ["Rye is", "Spring", "Four m", "Crêpes", "The do", "The no"])
        #expect(try await program.items("--limit=2") == Array(all.prefix(2)))
        #expect(try await program.items("--feed", files[0]) == [all[1], all[5]])
        #expect(try await program.items("--search", "CRÊPES") == [all[3]])
        #expect(try await program.items("--search", "the lower quay") == [all[1]])
        #expect(try await program.items("--search", "%") == [])
        #expect(try await program.run(["show", "\(all[4].id)"]).stdout.hasSuffix("\n\nIt needed three new rollers.\n"))

        try await program.run(["mark-read", "\(all[0].id)", "999"], status: 1)
        try await program.run(["mark-read", "\(all[2].id)"])
        try await program.run(["mark-read", "--feed", "harbour notices"])
        #expect(try await program.items("--unread") == [all[0], all[3], all[4]])
        #expect(try await program.feeds().map(\.unread) == [0, 1, 2])
        try await program.run(["mark-read", "--all"])
        try await program.run(["remove", files[2]])
        #expect(try await program.items().map(\.read) == [true, true, true, true])
    }

    /// The text is searched in pieces, and three scalars to a word puts their ends at every place in it.
    @Test func searchJoinsAccentsThroughoutALongText() async throws {
        let text =
            "<" + String(repeating: "ae\u{301}", count: 2000) + ">" + String(repeating: "e\u{301}", count: 300_000)
        try program.folder.write(#"{"title": "T", "items": [{"id": 1, "content_text": "\#(text)"}]}"#, to: "feed")
        try await program.run(["fetch", "feed"])
        #expect(try await program.items("--search", "<" + String(repeating: "a\u{E9}", count: 2000) + ">").count == 1)
        #expect(try await program.items("--search", "e").isEmpty)
    }

    @Test func sinceTakesADateOrAnAge() async throws {
        let items = [1.5, 30, 24 * 20].map {
            "<title>\($0)</title><pubDate>\((Date.now - $0 * 3600).ISO8601Format())</pubDate>"
        }
        try program.folder.write(
            rss(items[0], items[1], items[2], "<title>old</title><pubDate>2024-03-05T00:00:00Z</pubDate>"), to: "feed")
        try await program.run(["fetch", "feed"])
        for (time, count) in [
            "30min": 0, "2h": 1, "2 days ago": 2, "7": 2, "3w": 3, "2024-03-05": 4, "2024-03-05T00:00:01Z": 3,
            "2024": 4,
        ] {
            #expect(try await program.items("--since", time).count == count, "\(time)")
        }
    }

    @Test func pruningTakesOnlyOldReadItemsAndTheyStayAway() async throws {
        try program.folder.write(rss("<title>Undated</title>"), to: "feed")
        try await program.run(["fetch", "feed"] + files)
        try await program.run(["mark-read", "--feed", "feed"])
        for file in files.prefix(2) { try await program.run(["mark-read", "--feed", file]) }
        #expect(
            try await program.run(["prune", "--older-than", "1d", "--feed", files[0]]).stderr.contains("2 read items"))
        #expect(try await program.run(["prune", "--older-than", "1d"]).stderr.contains("2 read items"))
        #expect(try await program.run(["fetch"]).stderr.contains(" 0 new items"))
        #expect(try await program.feeds().map(\.items) == [1, 0, 0, 2])
    }

    @Test func whatAListHoldsButFeedsIsNamed() async throws {
        let list = """
            <opml><body><outline type="link" text="Site" URL="http://127.0.0.1/site"/>
            <outline text="Old" isComment="true" xmlUrl="http://127.0.0.1/old"/>
            <outline text="Shelf" isComment="true"><outline><outline text="Inner" xmlUrl="http://127.0.0.1/in"/></outline></outline>
            <outline type="include" text="More" url="http://127.0.0.1/more"/><outline type="link" url="http://127.0.0.1/b.opml"/>
            <outline text="A note"/><outline isComment="false" xmlUrl="http://127.0.0.1/feed"/></body></opml>
            """
        let notes = try await program.run(["import", program.folder.write(list, to: "list").path]).stderr
        #expect(try await program.feeds().map(\.url) == ["http://127.0.0.1/site", "http://127.0.0.1/feed"])
        for name in [
            "/old: it is commented", "/in: it is commented", "/more: it includes", "b.opml: it includes", "'A note'",
        ] {
            #expect(notes.contains(name))
        }
    }

    @Test func exportedListImportsAsItWas() async throws {
        let list = """
            <opml><body><outline text="a &lt;&amp;&quot;"><outline text="b/c"><outline text="x'); DROP TABLE feeds; &lt;b&gt;"
            xmlUrl="http://127.0.0.1/?a=1&amp;b=2"/></outline></outline></body></opml>
            """
        try await program.run(["import", program.folder.write(list, to: "list").path])
        let other = try Program()
        try await other.run(["import", other.folder.write(await program.run(["export"]).stdout, to: "list").path])
        let feed = try #require(await other.feeds().first)
        #expect([feed.url, feed.title] == ["http://127.0.0.1/?a=1&b=2", "x'); DROP TABLE feeds; <b>"])
        #expect(feed.folder == ["a <&\"", "b/c"])
    }

    @Test func badLineIsNamedAndTheRestImported() async throws {
        try program.folder.write(
            "http://127.0.0.1/a\noops\n\"exec:touch x\"\nfeed://127.0.0.1/b\nhttp://127.0.0.1/a", to: "urls")
        #expect(try await program.run(["import", "urls"], status: 1).stderr.contains("urls: line 2: 'oops'"))
        #expect(try await program.run(["import", "/dev/null"], status: 1).stderr.contains("empty"))
        #expect(try await program.run(["fetch", "typo.xml"], status: 1).stderr.contains("typo.xml: no such file"))
        #expect(try await program.feeds().map(\.url) == ["http://127.0.0.1/a", "http://127.0.0.1/b"])
    }

    @Test func noTerminalEscapeIsPrinted() async throws {
        let text = #"a\u001b]0;x\u0007b\u009b31mc\u001b[1;32md\u007f\r\u202ee\u2066f"#
        let fields = ["id", "title", "url", "author", "content_html"].map { "\"\($0)\": \"\(text)\"" }.joined(
            separator: ",")
        try program.folder.write(
            "{\"title\": \"\(text)\", \"items\": [{\(fields), \"tags\": [\"\(text)\"]}]}", to: "feed")
        for command in ["fetch feed", "parse feed", "items", "items --json", "show 1", "feeds", "export"] {
            let outcome = try await program.run(command.components(separatedBy: " "))
            let output = outcome.stdout + outcome.stderr
            // JSON and XML keep the characters that reorder text, in a spelling that a terminal ignores.
            let kept =
                command == "export" ? "&#8238;e&#8294;f" : command.contains(/parse|json/) ? #"\u202ee\u2066f"# : "ef"
            #expect(output.contains("abcd " + kept), "\(command): \(output)")
            #expect(!output.unicodeScalars.contains { $0.properties.isBidiControl }, "\(command)")
            #expect(
                !output.unicodeScalars.contains { $0.properties.generalCategory == .control && $0 != "\n" },
                "\(command)")
        }
    }

    @Test func terminalGetsABarThatCountsFailures() async throws {
        try program.folder.write("no feed", to: "bad")
        let screen = try await program.run(
            through: "python3", "import pty, sys; pty.spawn(sys.argv[1:])", ["fetch", files[0], "bad"]
        ).stdout
        #expect(screen.contains("\r[##########----------] Fetching ") && screen.contains("... (2/2)\r"))
    }

    @Test func outputThatCannotBeWrittenIsAFailure() async throws {
        let outcome = try await program.run(through: "sh", #"exec "$0" export > /dev/full"#, [])
        #expect(outcome.status == 1 && outcome.stderr.contains("No space left"))
    }

    @Test(arguments: ["fetch", "items"], [SIGINT, SIGTERM])
    func signalIsObeyedWhileTheOutputIsAFullPipe(command: String, signal: Int32) async throws {
        try await program.run(["fetch"] + files)
        let script = """
            import fcntl, os, sqlite3, subprocess, sys, time
            database = sqlite3.connect("feedfetcher/feeds.db", isolation_level=None)
            database.execute("UPDATE feeds SET last_success = NULL")
            reader, writer = os.pipe()
            os.write(writer, bytes(fcntl.fcntl(writer, fcntl.F_GETPIPE_SZ)))
            child = subprocess.Popen(sys.argv[1:3], stdout=writer, stderr=writer)
            # A feed is reported after it has been stored.
            while sys.argv[2] == "fetch" and not database.execute("SELECT max(last_success) FROM feeds").fetchone()[0]:
                time.sleep(0.01)
            time.sleep(0.1)
            child.send_signal(int(sys.argv[3]))
            print(abs(child.wait()) % 128)
            """
        #expect(try await program.run(through: "python3", script, [command, "\(signal)"]).stdout == "\(signal)\n")
    }

    @Test func wrongUsageIsExplainedAndTouchesNothing() async throws {
        let cases = [
            "fecth": "Did you mean 'fetch'?", "items --unraed": "Did you mean '--unread'?",
            "fetch --jobs 0": "1 or more",
            "fetch --timeout nan": "seconds", "fetch --max-size 1XB": "such as", "items --limit": "needs a value",
            "show": "needs ID", "export x": "unexpected", "mark-read": "--all", "--json export": "no option --json",
            "": "command", "prune": "--older-than", "prune --older-than 3m": "6mo",
            "items --since 01/02/2024": "a date",
        ]
        for (line, advice) in cases {
            let outcome = try await program.run(line.split(separator: " ").map(String.init), status: 2)
            #expect(outcome.stdout.isEmpty && outcome.stderr.contains(advice), "\(line)")
        }
        #expect(try await program.run(["fetch", "--help"]).stdout.contains("--per-host N"))
        #expect(!FileManager.default.fileExists(atPath: program.database.path))
    }
}
