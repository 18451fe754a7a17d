import FeedKit
import Foundation
import TestSupport
import Testing

@Suite(.serialized) struct FeedMoveTests {
    private let ours = item("id=1 title=Ours link=ours text=x")
    private let theirs = item("id=1 title=Theirs")

    @Test func moveIsAdoptedAtOnceOnlyWithAnArticleOfOurs() throws {
        let shelf = try Shelf()
        try shelf.save([ours])
        try shelf.readAll()
        // What a mistaken move has brought is no proof for the next one.
        for (day, place) in [(1, "x"), (2, "x"), (3, "y"), (9, "y")] {
            #expect(try shelf.save([theirs], movedTo: place, day: day).move?.verdict == .pending)
        }
        try shelf.save([ours], day: 9)
        #expect(try shelf.save([theirs], movedTo: "y", day: 11).move?.verdict == .pending)
        #expect(try shelf.titles == ["Ours", "Theirs*"] && shelf.urls == ["a", "b"])
        #expect(try shelf.save([ours], from: "http://z.test/", movedTo: "z", day: 11).move?.verdict == .adopted)
        #expect(try shelf.titles == ["Ours", "Theirs*"] && shelf.urls == ["z", "b"])
    }

    @Test func articleWithANewLinkStillProvesAMove() throws {
        let shelf = try Shelf()
        try shelf.save([ours])
        let saved = try shelf.save([item("id=1 title=Ours link=other text=x")], movedTo: "x")
        #expect(saved.move?.verdict == .adopted && saved.added == 0)
    }

    @Test func moveThatHoldsForAWeekIsAdopted() throws {
        let shelf = try Shelf()
        try shelf.save([ours])
        #expect(
            try [1, 7, 8].map { try shelf.save([theirs], movedTo: "x", day: $0).move?.verdict } == [
                .pending, .pending, .adopted,
            ])
        #expect(try shelf.titles == ["Ours*", "Theirs*"] && shelf.urls == ["x", "b"])
    }

    @Test func mergeLosesNothing() throws {
        let shelf = try Shelf()
        let (shared, pruned) = (item("id=2 title=Shared link=s"), item("id=3 title=Pruned"))
        try shelf.save([pruned, item("id=4 title=Gone")])
        try shelf.readAll(pruning: true)
        try shelf.save([ours, shared])
        for page in try shelf.database.unsavedPagesOfUnreadItems() { try shelf.database.save(page, html: page.title) }
        try shelf.readAll()
        try shelf.save([theirs, shared, pruned], as: 2, from: "http://b.test/")

        let saved = try shelf.save(
            [theirs, shared, pruned, item("id=4 title=Gone")], from: "http://b.test/", movedTo: "b")
        #expect(saved.move?.verdict == .merged && saved.added == 0)
        #expect(try shelf.titles == ["Ours", "Theirs*", "Shared", "Pruned"] && shelf.urls == ["b"])
        #expect(try shelf.items.map { try shelf.database.savedPage(of: $0.id) } == ["Ours", nil, "Shared", nil])
    }

    private func site() async throws -> (Program, Server) {
        let program = try Program()
        return (program, try await Server([program.folder.path], script: fixtures.appending(path: "scripted-server")))
    }

    @Test func mistakenRedirectIsNotProvedByA304AndAMergeIsReported() async throws {
        let (program, server) = try await site()
        let (old, new) = (server.url("/files/old"), server.url("/files/new"))
        try program.folder.write("200\nETag: 1\n\n" + rss(ours), to: "old")
        try await program.run(["fetch", old])
        try program.folder.write("301\nLocation: new\n\n", to: "old")
        try program.folder.write("200\nETag: 1\n\n" + rss(theirs, title: "Parked"), to: "new")
        #expect(try await program.run(["fetch"]).stderr.contains("if that holds for a week"))
        #expect(try await program.feeds().map { "\($0.url) \($0.title!) \($0.items)" } == [old + " Notes 2"])

        try program.folder.write("200\n\n" + rss(ours), to: "new")
        try await program.run(["add", new])
        #expect(try await program.run(["fetch", "--quiet"]).stderr.contains("merged"))
        #expect(try await program.feeds().map { "\($0.url) \($0.items)" } == [new + " 2"])
    }

    @Test func podcastFollowsItsNewFeedURLOnceThatWorks() async throws {
        let (program, server) = try await site()
        func feed(_ item: String, naming next: String) -> String {
            "200\nETag: 1\n\n"
                + rss(item).replacing("<item>", with: "<itunes:new-feed-url>\(next)</itunes:new-feed-url><item>")
        }
        try program.folder.write(feed(ours, naming: "new"), to: "old")
        try await program.run(["add", server.url("/files/old")])
        for (new, expected) in [
            ("404\n\n", "old"), (feed(ours, naming: "old"), "old"), (feed(ours, naming: "new"), "new"),
        ] {
            try program.folder.write(new, to: "new")
            try await program.run(["fetch", server.url("/files/old")])
            #expect(try await program.feeds().map { "\($0.url) \($0.items)" } == [server.url("/files/\(expected) 1")])
        }
    }

    @Test func signInPageIsNoSite() async throws {
        let (program, server) = try await site()
        let page = "200\n\n<html><link rel=alternate type=application/rss+xml href=/feed>"
        try program.folder.write(page, to: "page")
        try program.folder.write(page + "<input type=password>", to: "form")
        let urls = [server.url("/files/page").replacing("127.0.0.1", with: "localhost"), "/files/form", "/files/page"]
            .map {
                server.url("/reply?status=302&Location=" + $0)
            }
        try await program.run(["fetch"] + urls, status: 1)
        #expect(try await program.feeds().map(\.url) == urls.prefix(2) + [server.url("/feed")])
    }

    @Test(arguments: [
        ("Last-Modified: Thu, 01 Jan 1970 00:00:00 GMT", false),
        ("Last-Modified: Thu, 01 Jan 2099 00:00:00 GMT", false),
        ("ETag: 1", true),
    ])
    func serverThatAlwaysSays304FreezesNothing(validator: String, isBelieved: Bool) async throws {
        let (program, server) = try await site()
        var counts: [Int] = []
        for run in 0..<4 {
            try program.folder.write("200\n\(validator)\n\n" + rss("<title>\(run)</title>"), to: "feed")
            if run == 2 { _ = try await program.sql("UPDATE feeds SET last_download = last_download - 86400") }
            try await program.run(["fetch"] + (run % 3 == 0 ? [server.url("/files/feed")] : []))
            counts.append(try await program.items().count)
        }
        #expect(counts == (isBelieved ? [1, 1, 2, 3] : [1, 2, 3, 4]))
    }

    @Test func goneFeedIsAskedAgainAfterAWeekAndOneBehindADetourIsNotGone() async throws {
        let (program, server) = try await site()
        try program.folder.write("410\n\n", to: "feed")
        try await program.run(
            ["fetch", server.url("/files/feed"), server.url("/reply?status=302&Location=/files/feed")], status: 1)
        #expect(try await program.feeds().map(\.gone) == [true, false])
        try program.folder.write("200\n\n" + rss(ours), to: "feed")
        for (days, expected) in [(6, [0, 1]), (1, [1, 1])] {
            _ = try await program.sql("UPDATE feeds SET retry_at = retry_at - \(days) * 86400")
            try await program.run(["fetch"])
            #expect(try await program.feeds().map(\.items) == expected)
        }
    }
}
