import FeedKit
import Foundation
import TestSupport
import Testing

@Suite(.serialized) struct FeedServerTests {
    let program: Program

    init() throws { program = try Program() }

    private func scriptedServer() async throws -> Server {
        try await Server(script: fixtures.appending(path: "scripted-server"))
    }

    @Test func oddLabelsAndCookiesAreTolerated() async throws {
        let server = try await scriptedServer()
        let paths = ["/a?Content-Encoding=aws-chunked", "/a?Content-Encoding=UTF-8", "/cookie?a=1", "/cookie?a=2"]
        try await program.run(["fetch", "--jobs", "1"] + paths.map { server.url($0) })
        #expect(try await program.feeds().map(\.items) == [1, 1, 1, 1])
    }

    @Test func gzipFileIsUnpackedWithinTheSizeLimit() async throws {
        let server = try await Server(["--root", program.folder.path])
        try program.folder.write(rss("<title>A</title>") + String(repeating: " ", count: 5000), to: "feed.xml")
        _ = try await program.run(through: "sh", "gzip feed.xml; head -c 40 feed.xml.gz > cut.gz", [])
        let names = ["feed.xml.gz", server.url("/file/feed.xml.gz?type=application/gzip")]
        for name in names {
            #expect(
                try await program.run(["fetch", "--max-size", "2KB", name], status: 1).stderr.contains("too large"))
        }
        try await program.run(["fetch"] + names)
        #expect(try await program.items().map(\.title) == ["A", "A"])
        #expect(try await program.run(["parse", "cut.gz"], status: 1).stderr.contains("truncated"))
    }

    @Test func siteLeadsToItsFirstFeed() async throws {
        let server = try await Server(["--root", program.folder.path, "--items", "2"])
        let page =
            "<html>" + [3, 4].map { "<link rel=alternate type=application/atom+xml href=/feed/\($0).xml>" }.joined()
        try program.folder.write(page, to: "site")
        for _ in 0..<2 {
            let notes = try await program.run(["fetch", "--quiet", server.url("/file/site")]).stderr
            #expect(notes.contains("/feed/3.xml; the page also offers \(server.url("/feed/4.xml"))"))
            #expect(try await program.feeds().map { "\($0.url) \($0.items)" } == [server.url("/feed/3.xml 2")])
        }

        // A feed that has worked is never traded for what a page in its place announces.
        try program.folder.write(rss("<title>A</title>"), to: "feed")
        try await program.run(["fetch", server.url("/file/feed")])
        try program.folder.write(page, to: "feed")
        #expect(try await program.run(["fetch"], status: 1).stderr.contains("announces the feed"))
        #expect(try await program.feeds().last?.url == server.url("/file/feed"))
    }

    @Test func pageNeedNotBeXMLButABrokenFeedIsNoPage() async throws {
        let server = try await Server(["--root", program.folder.path, "--items", "2"])
        func link(_ number: Int) -> String {
            "<link rel='alternate' type='application/atom+xml' href='/feed/\(number).xml'/>"
        }
        try program.folder.write("<head>\(link(1))</head><body><img src=x>", to: "a")
        try program.folder.write("<html>" + link(2) + String(repeating: "<div>", count: 1000), to: "b")
        try program.folder.write("<feed>" + link(3) + "<entry>", to: "c")
        try await program.run(["fetch"] + ["a", "b", "c"].map { server.url("/file/" + $0) }, status: 1)
        #expect(
            try await program.feeds().map(\.url) == ["/feed/1.xml", "/feed/2.xml", "/file/c"].map { server.url($0) })
    }

    @Test func retryAfterMayBeAnyNumber() async throws {
        let server = try await scriptedServer()
        let waits = ["7200.5", String(repeating: "9", count: 30), "nan", "-inf"]
        try await program.run(["fetch"] + waits.map { server.url("/reply?status=429&Retry-After=" + $0) }, status: 1)
        #expect(try await program.feeds().map { $0.retry_at != nil } == [true, true, false, false])
    }

    @Test func serversWordIsRememberedUntilTheFeedIsNamed() async throws {
        let server = try await scriptedServer()
        let urls = ["410", "429&Retry-After=7200", "503&Retry-After=Fri,+01+Jan+2100+00:00:00+GMT"].map {
            server.url("/reply?status=" + $0)
        }
        try await program.run(["add"] + urls)
        #expect(try await program.run(["fetch", "--quiet"], status: 1).stderr.count { $0 == "\n" } == 3)
        #expect(try await program.run(["fetch", "--quiet"]).stderr == "")
        #expect(try await program.run(["fetch"]).stderr.contains("0 of 3 feeds done, 0 failed, 3 skipped"))
        #expect(try await server.stats().requests == 3)
        #expect(
            try await program.feeds().map { [$0.gone, $0.retry_at != nil] } == [
                [true, true], [false, true], [false, true],
            ])
        let list = try await program.run(["feeds"]).stdout
        #expect(list.contains("410 Gone; next try after 2") && list.contains("7200 s; next try after 2"))

        #expect(try await program.run(["fetch", "--quiet"] + urls, status: 1).stderr.count { $0 == "\n" } == 3)
        #expect(try await server.stats().requests == 6)
    }

    @Test func feedThatKeepsFailingIsReportedOnceAndAskedLessOften() async throws {
        let server = try await Server(["--root", program.folder.path])
        try await program.run(["add", server.url("/file/feed")])
        var mails: [Bool] = []
        for status: Int32 in [1, 1, 1, 0] {
            mails.append(try await !program.run(["fetch", "--quiet"], status: status).stderr.isEmpty)
        }
        #expect(mails == [true, false, false, false])
        #expect(try await server.stats().requests == 3)

        let passTime = "UPDATE feeds SET retry_at = retry_at - 86400"
        _ = try await program.sql(passTime)
        try program.folder.write("<html>", to: "feed")
        #expect(try await program.run(["fetch", "--quiet"], status: 1).stderr.contains("failed 4 times in a row"))
        _ = try await program.sql(passTime)
        try program.folder.write(rss("<link>missing</link>"), to: "feed")
        try await program.run(["fetch"])
        let feed = try #require(await program.feeds().first)
        #expect(feed.failures == 0 && feed.retry_at == nil && feed.last_error == nil)

        // The pages that `cache` asks for follow the same rules.
        mails = []
        for status: Int32 in [1, 1, 1, 0] {
            mails.append(try await !program.run(["cache", "--quiet"], status: status).stderr.isEmpty)
        }
        #expect(mails == [true, false, false, false])
    }

    @Test func waitsDoubleUpToADayAndAServerCanAskForAMonth() throws {
        let now = try #require(Timestamp(parsing: "2024-01-01"))
        var setback: Setback?
        let hours = (1...100).map { _ in
            setback = Setback(Refusal(status: 500), after: setback, backsOff: true, now: now)
            return ((setback?.retryAt ?? now).seconds - now.seconds) / 3600
        }
        #expect(hours == [0, 0, 1, 2, 4, 8, 16] + Array(repeating: 24, count: 93))

        let long = Setback(Refusal(status: 429, retryAfter: .max), after: nil, backsOff: false, now: now)
        let times = ["2024-01-01", "2024-01-30", "2024-01-31", "2020-01-01"].compactMap { Timestamp(parsing: $0) }
        #expect(times.map(long.holdsOff) == [true, true, false, false])
    }
}
