import Foundation
import TestSupport
import Testing

@Suite(.serialized) struct FeedFetchingTests {
    let program: Program

    init() throws { program = try Program() }

    @Test(.enabled(if: hasPublicFeeds)) func realFeedsAreStoredOnce() async throws {
        let server = try await Server(["--root", publicFeeds.path])
        let counts = try Expectation.all(in: publicFeeds).filter { $0.value.feeds == nil }.map {
            ($0.key, $0.value.count ?? 50)
        }
        try await program.run(["fetch"] + counts.map { server.url("/file/" + $0.0) })
        #expect(try await program.feeds().map(\.items) == counts.map(\.1))

        // Without validators every feed is parsed and matched again.
        _ = try await program.sql("UPDATE feeds SET etag = NULL, last_modified = NULL")
        #expect(try await program.run(["fetch"]).stderr.contains("0 new items"))
        #expect(try await server.stats().not_modified == 0)
    }

    @Test func repeatFetchIsConditionalAndLimitsHold() async throws {
        let server = try await Server(["--latency-ms", "30", "--items", "2"])
        let first = try await program.run(["fetch", "--jobs", "5", "--per-host", "2"] + server.feeds(16))
        #expect(
            first.stdout.isEmpty && first.stderr.contains("Fetching Feed 3... (") && first.stderr.contains("(16/16)\n"))
        let stats = try await server.stats()
        #expect((2...5).contains(stats.peak_concurrent) && stats.peak_concurrent_per_host.values.allSatisfy { $0 <= 2 })

        #expect(try await program.run(["fetch", "--quiet"]).stderr == "")
        #expect(try await server.stats().not_modified == 16)
        #expect(try await program.items().count == 32)
    }

    @Test func eachFaultFailsItsFeedAloneByCause() async throws {
        let server = try await Server()
        let quick = [
            "404": "404", "500": "500", "loop": "redirect", "reset": "reset", "endless": "too large", "html": "HTML",
            "gzip": "too large",
        ]
        let slow = ["hang": "timed out", "drip": "timed out"]
        for (faults, options) in [(quick, ["--timeout", "50"] + server.feeds(1)), (slow, ["--timeout", "0.3"])] {
            let outcome = try await program.run(
                ["fetch"] + options + faults.keys.map { server.url("/fault/" + $0) }, status: 1)
            for (name, cause) in faults {
                let line = outcome.stderr.split(separator: "\n").first { $0.contains(server.url("/fault/\(name): ")) }
                #expect(line?.split(separator: "/fault/\(name): ")[1].contains(cause) == true, "\(outcome.stderr)")
            }
        }
        #expect(try await program.feeds().filter { $0.last_error == nil }.map(\.items) == [50])
        #expect(try await program.feeds().count == 10)
    }

    @Test func endlessAnswersTakeBoundedMemory() async throws {
        let server = try await Server()
        let script =
            "import resource as r, subprocess, sys; subprocess.run(sys.argv[1:]); print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss, end='')"
        let outcome = try await program.run(through: "python3", script, ["fetch", server.url("/fault/endless")])
        #expect(outcome.stderr.contains("too large"))
        #expect(try #require(Int(outcome.stdout)) < 200 * 1024)
    }

    @Test func passwordSurvivesAMoveAndIsNotPrinted() async throws {
        let server = try await Server(script: fixtures.appending(path: "scripted-server"))
        func secured(_ path: String) -> String {
            server.url(path).replacing("//", with: "//me:secret@", maxReplacements: 1)
        }
        let urls = [secured("/reply?status=308&Location=" + server.url("/new")), secured("/reply?status=500")]
        #expect(try await !program.run(["fetch"] + urls, status: 1).stderr.contains("secret"))
        #expect(try await program.feeds().map(\.url) == [secured("/new"), urls[1]])
        #expect(try await program.items().map(\.link) == [server.url("/one")])
    }

    @Test func failedFetchKeepsWhatWasStored() async throws {
        let server = try await Server(["--root", program.folder.path])
        for (text, status) in [
            (rss("<title>A</title>"), 0), ("<html><body>Sign in", 1), ("<rss><channel><item>", 1), ("", 1),
        ] {
            try program.folder.write(text, to: "feed")
            try await program.run(["fetch", server.url("/file/feed")], status: Int32(status))
            let feed = try #require(await program.feeds().first)
            #expect(
                feed.title == "Notes" && feed.items == 1 && feed.last_success != nil
                    && (feed.last_error == nil) == (status == 0))
        }
        try program.folder.write(rss("<title>B</title>"), to: "feed")
        try await program.run(["fetch"])
        #expect(try await program.feeds().map(\.last_error) == [nil])
    }

    @Test func permanentRedirectMovesTheSubscriptionAndMergesItsTwin() async throws {
        let server = try await Server(["--items", "3"])
        for _ in 0..<2 {
            try await program.run(["fetch", server.url("/fault/301")])
            #expect(try await program.feeds().map(\.url) == [server.url("/feed/0.xml")])
            try await program.run(["mark-read", "1"])
            #expect(try await program.items().map(\.read) == [true, false, false])
        }
    }

    @Test func serversAreTakenAtTheirWord() async throws {
        let server = try await Server(script: fixtures.appending(path: "scripted-server"))
        let urls = ["/busy?Retry-After=1", "/reply?status=302&Location=/a/feed", "/dated"].map { server.url($0) }
        try await program.run(["fetch"] + urls)
        #expect(try await program.feeds().map(\.url) == urls)
        #expect(try await program.items("--feed", urls[1]).map(\.link) == [server.url("/a/one")])
        try await program.run(["fetch"])

        let tooLong = try await program.run(["fetch", server.url("/busy?Retry-After=3600")], status: 1)
        #expect(tooLong.stderr.contains("HTTP 429 Too Many Requests; retry after 3600 s"))
        let local = try program.folder.write(rss("<title>private</title>"), to: "feed")
        try await program.run(["fetch", server.url("/reply?status=301&Location=\(local)")], status: 1)
        #expect(try await program.items("--search", "private") == [])
    }

    @Test func cacheSavesWebPagesOfUnreadItemsOnce() async throws {
        let server = try await Server(["--root", program.folder.path])
        try program.folder.write(Data("<meta charset=koi8-r><p>Whole ".utf8) + [0xE4, 0xC1], to: "page")
        let secret = try program.folder.write("private", to: "secret")
        let links = ["page?type=text/html", secret.absoluteString, "read", "page?type=image/png"].map {
            "<link>\($0)</link>"
        }
        try program.folder.write(rss(links[0], links[1], links[2], links[3]), to: "feed")
        try await program.run(["fetch", server.url("/file/feed")])
        try await program.run(["mark-read", "3"])
        for _ in 0..<2 { try await program.run(["cache"]) }
        #expect(try await server.stats().requests == 3)
        #expect(try await program.run(["show", "1"]).stdout.hasSuffix("Whole Да\n"))
        #expect(try await program.sql("SELECT item FROM pages WHERE html NOT NULL") == "[(1,)]")
    }
}

@Suite(.serialized) struct FeedDurabilityTests {
    let program: Program

    init() throws { program = try Program() }

    /// Every feed has all of its items and its ETag, or neither.
    private func expectSoundDatabase(at place: SourceLocation = #_sourceLocation) async throws {
        #expect(try await program.sql("PRAGMA integrity_check") == "[('ok',)]", sourceLocation: place)
        let torn =
            "SELECT url FROM feeds WHERE (SELECT count(*) FROM items WHERE feed = feeds.id) != 50 * (etag NOT NULL)"
        #expect(try await program.sql(torn) == "[]", sourceLocation: place)
    }

    @Test func interruptKeepsTheFeedsThatFinished() async throws {
        let server = try await Server()
        let fetch = try program.start(["fetch", "--timeout", "600", server.url("/fault/hang")] + server.feeds(2))
        try await waitUntil { fetch.stderr.contains("(2/3)") }
        fetch.send(SIGINT)
        let outcome = try await fetch.wait()
        #expect(outcome.status == 130 && outcome.stderr.contains("Interrupted"))
        #expect(try await program.feeds().map(\.items) == [0, 50, 50])
        #expect(try await program.feeds().allSatisfy { $0.last_error == nil })
    }

    @Test func killedRunsLeaveASoundDatabaseThatTwoRunsAtOnceComplete() async throws {
        let server = try await Server()
        let arguments = ["fetch", "--jobs", "4"] + server.feeds(30)
        for done in [1, 8] {
            let fetch = try program.start(arguments)
            try await waitUntil { fetch.stderr.contains("(\(done)/30)") }
            fetch.send(SIGKILL)
            _ = try await fetch.wait()
            try await expectSoundDatabase()
        }
        for fetch in try [program.start(arguments), program.start(arguments)] {
            #expect(try await fetch.wait().status == 0)
        }
        try await expectSoundDatabase()
        #expect(try await program.feeds().map(\.items) == Array(repeating: 50, count: 30))
    }

    @Test func runsThatRaceToCreateTheDatabaseAllSucceed() async throws {
        let runs = try (0..<6).map { try program.start(["add", "http://127.0.0.1/\($0)"]) }
        for run in runs { #expect(try await run.wait().stderr == "Added 1 feed.\n") }
        #expect(try await program.feeds().count == 6)
    }

    @Test func fullDiskFailsFeedsAndLosesNothing() async throws {
        let server = try await Server()
        let full = try await program.run(
            through: "sh", #"ulimit -f 600; exec "$0" "$@""#, ["fetch", "--quiet"] + server.feeds(12))
        #expect(full.status == 1 && full.stderr.contains("database"), "\(full.stderr)")
        try await expectSoundDatabase()
        try await program.run(["fetch"])
        #expect(try await program.feeds().map(\.items) == Array(repeating: 50, count: 12))
    }

    @Test func foreignFileIsRefusedUntouched() async throws {
        try FileManager.default.createDirectory(
            at: program.database.deletingLastPathComponent(), withIntermediateDirectories: true)
        _ = try await program.sql("CREATE TABLE feeds (other)")
        for file in [program.database, try program.folder.write("my notes", to: "notes")] {
            let before = try Data(contentsOf: file)
            #expect(
                try await program.run(["--db", file.path, "fetch"], status: 1).stderr.contains(
                    "not a feedfetcher database"))
            #expect(try Data(contentsOf: file) == before)
        }
    }
}
