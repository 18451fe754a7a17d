import CoKitLinux
import FeedKit
import Foundation
import TestSupport
import Testing

@Suite struct FeedStoreTests {
    /// Saves `before`, marks it all read, saves `after`, and returns each item as "title:content", starred if unread.
    private func items(before: String, pruning: Bool = false, after: String) throws -> [String] {
        let folder = try TemporaryFolder()
        defer { folder.remove() }
        let database = try Database(path: folder.file("db").path)
        try database.subscribe(to: [Subscription(url: "http://example.org/")])
        _ = try database.save(PackedFeed(parse(before)), as: 1, validators: Validators())
        try database.markRead(database.itemIDs())
        if pruning { _ = try database.prune(before: #require(Timestamp(parsing: "2999-01-01"))) }
        _ = try database.save(PackedFeed(parse(after)), as: 1, validators: Validators())
        return try database.items(database.itemIDs().sorted()).map {
            "\($0.entry.title ?? ""):\($0.entry.content ?? "")\($0.isRead ? "" : "*")"
        }
    }

    private func item(_ title: String, _ content: String = "", id: String = "same", link: String = "") -> String {
        "<guid>\(id)</guid><link>http://example.org/\(link)</link><title>\(title)</title><description>\(content)</description>"
    }

    @Test func editedItemIsUpdatedInPlaceAndStaysRead() throws {
        #expect(
            try items(before: rss(item("A", "x")), after: rss(item("B", id: "new", link: "b"), item("A2", "y"))) == [
                "A2:y", "B:*",
            ])
        #expect(try items(before: rss(item("A", "x", id: "")), after: rss(item("A", "y", id: ""))) == ["A:y"])
    }

    @Test func itemsOutliveTheirPlaceInTheFeed() throws {
        #expect(try items(before: rss(item("A")), after: rss()) == ["A:"])
    }

    @Test func entriesThatShareAnIDNeverOverwriteEachOther() throws {
        let both = rss(item("A", "x"), item("B", "y"))
        #expect(try items(before: rss(item("B", "y")), after: both) == ["B:y", "A:x*"])
        #expect(try items(before: both, after: rss(item("B", "y"), item("A", "x"))) == ["A:x", "B:y"])
        #expect(try items(before: both, after: rss(item("B", "y"), item("C", "z"))) == ["A:x", "B:y", "C:z*"])
        #expect(try items(before: both, after: rss(item("B", "edited"))) == ["A:x", "B:edited"])
    }

    @Test func prunedItemStaysAwayAndHidesNoOther() throws {
        let both = rss(item("A", "x"), item("B", "y"))
        #expect(try items(before: both, pruning: true, after: both) == [])
        #expect(try items(before: rss(item("A", "x")), pruning: true, after: rss(item("A", "edited"))) == [])
        #expect(try items(before: rss(item("A", "x")), pruning: true, after: rss(item("B", "y"))) == ["B:y*"])
        #expect(try items(before: rss(item("A", "x")), pruning: true, after: both) == ["B:y*"])
        #expect(
            try items(before: rss(item("A", id: "")), pruning: true, after: rss(item("A", id: ""), item("B", id: "")))
                == ["B:*"])
    }

    @Test func olderDatabaseIsMigratedAndNewerOneIsRefusedUntouched() throws {
        let folder = try TemporaryFolder()
        defer { folder.remove() }
        let file = folder.file("db")
        try Database(path: file.path).subscribe(to: [Subscription(url: "a")])

        let broken = Schema.migrations + ["UPDATE feeds SET url = 'b'; NONSENSE"]
        #expect(throws: StoreError.self) { try Database(path: file.path, migrations: broken) }
        let next = Schema.migrations + ["UPDATE feeds SET url = url || '+'"]
        for _ in 0..<2 { #expect(try Database(path: file.path, migrations: next).subscriptions().map(\.url) == ["a+"]) }

        let before = try Data(contentsOf: file)
        let error = #expect(throws: StoreError.self) { try Database(path: file.path) }
        #expect(error?.description.contains("newer") == true)
        #expect(try Data(contentsOf: file) == before)
    }

    @Test func validatorsAreNeverSavedWithoutTheirItems() throws {
        let folder = try TemporaryFolder()
        defer { folder.remove() }
        let trap = "CREATE TRIGGER t BEFORE INSERT ON items WHEN new.title = 'B' BEGIN SELECT raise(ABORT, 'full'); END"
        let database = try Database(path: folder.file("db").path, migrations: Schema.migrations + [trap])
        try database.subscribe(to: [Subscription(url: "a")])
        let feed = try parse(rss(item("A"), item("B")))
        #expect(throws: StoreError.self) {
            try database.save(PackedFeed(feed), as: 1, validators: Validators(etag: "e"), move: Move(to: "b"))
        }
        #expect(try database.subscriptions().map { [$0.url, $0.validators.etag] } == [["a", nil]])
        #expect(try database.itemIDs() == [])
    }

    @Test(arguments: [false, true])
    func waitingFeedsShareACommitButNotAFailure(oneFails: Bool) throws {
        let folder = try TemporaryFolder()
        defer { folder.remove() }
        let trap = "CREATE TRIGGER t BEFORE INSERT ON items WHEN new.title = 'B' BEGIN SELECT raise(ABORT, 'full'); END"
        let database = try Database(path: folder.file("db").path, migrations: Schema.migrations + [trap])
        try database.subscribe(to: ["a", "b", "c", "withdrawn"].map(Subscription.init(url:)))
        let group = GroupCommit<Int>()
        let writes = try (1...4).map { id in
            let feed = try parse(rss(item("A"), item(oneFails && id == 2 ? "B" : "C")))
            return group.add {
                try $0.save(PackedFeed(feed), as: id, validators: Validators(etag: "e")).added
            }
        }
        group.withdraw(writes[3])
        let other = try Database(path: folder.file("db").path, migrations: Schema.migrations + [trap])
        func committed() throws -> [Bool] { try other.subscriptions().map { $0.validators.etag != nil } }

        #expect(try group.finish(writes[0], in: database) == 2)
        #expect(try committed() == [true, !oneFails, !oneFails, false])
        #expect((try? group.finish(writes[1], in: database)) == (oneFails ? nil : 2))
        #expect(try group.finish(writes[2], in: database) == 2)
        #expect(try committed() == [true, !oneFails, true, false])
        #expect(try database.itemIDs().count == (oneFails ? 4 : 6))
    }

    @Test(arguments: [1, 63, 64, 65, 130])
    func everyFieldOfEveryEntryIsStoredInOrder(count: Int) throws {
        let folder = try TemporaryFolder()
        defer { folder.remove() }
        let database = try Database(path: folder.file("db").path)
        try database.subscribe(to: ["a", "b"].map(Subscription.init(url:)))
        for edition in ["first", "second"] {
            let items = (0..<count).map { number in
                let extras = """
                    <link>http://a.test/\(edition)</link><author>É \(edition)</author><pubDate>\(2000 + number)-01-02</pubDate>
                    <category>x</category><category>\(edition)</category><description>\(edition) \(number)</description>
                    <enclosure url="http://a.test/\(number)" type="audio/\(edition)" length="\(number)"/>
                    """
                return
                    "<item><guid>g\(number)</guid><title>\(number % 3 == 1 ? edition : "\(number)")</title>\(number % 3 == 1 ? "" : extras)</item>"
            }
            let feed = try parse("<rss><channel>\(items.joined())</channel></rss>")
            let saved = try database.save(PackedFeed(feed), as: 2, validators: Validators())
            #expect(saved.added == (edition == "first" ? count : 0))
            #expect(try database.items(database.itemIDs(feed: 2).sorted()).map(\.entry) == feed.entries)
        }
    }

    @Test func workThatGaveUpItsPlaceLetsTheNextStartWithinABound() async throws {
        let starts = Locked([Duration]())
        try await withWatchdog {
            try co_simulate {
                let start = co_now()
                try Concurrency(jobs: 2, perHost: 2).forEach(Array(0..<6), host: { _ in "one" }) { _, job in
                    starts.append(co_now() - start)
                    try co_delay(1)
                    job.giveUpPlace()
                    job.giveUpPlace()
                    try co_delay(100)
                }
            }
        }
        #expect(starts.value == [0, 0, 1, 1, 101, 101].map { .seconds($0) })
    }

    @Test func slowHostHoldsUpNoOtherAndLimitsHold() async throws {
        let hosts = Array(repeating: "slow", count: 10) + (0..<40).map { "fast\($0 % 2)" }
        let running = Locked([String]())
        let peaks = Locked((all: 0, host: 0))
        let lastFast = Locked(Duration.zero)
        try await withWatchdog {
            try co_simulate {
                let start = co_now()
                try Concurrency(jobs: 4, perHost: 3).forEach(hosts, host: { $0 }) { host, _ in
                    running.append(host)
                    let now = running.value
                    peaks.withLock { $0 = (max($0.all, now.count), max($0.host, now.count { $0 == host })) }
                    try co_delay(host == "slow" ? 100 : 1)
                    running.withLock { _ = $0.remove(at: $0.firstIndex(of: host)!) }
                    if host != "slow" { lastFast.set(co_now() - start) }
                }
            }
        }
        #expect(peaks.value == (4, 3))
        #expect(lastFast.value <= .seconds(21))
    }
}
