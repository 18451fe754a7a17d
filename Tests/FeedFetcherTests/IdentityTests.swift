import FeedKit
import Foundation
import TestSupport
import Testing

/// A database with feeds 1 ("a") and 2 ("b"), given documents without a network.
final class Shelf {
    let folder: TemporaryFolder
    let database: Database

    init() throws {
        folder = try TemporaryFolder()
        database = try Database(path: folder.file("db").path)
        try database.subscribe(to: ["a", "b"].map(Subscription.init(url:)))
    }

    deinit { folder.remove() }

    @discardableResult
    func save(
        _ items: [String], as id: Int = 1, from url: String = "http://a.test/feed", movedTo: String? = nil, day: Int = 0
    ) throws -> Saved {
        let feed = try parse("<rss><channel>\(items.map { "<item>\($0)</item>" }.joined())</channel></rss>", url: url)
        return try database.save(
            PackedFeed(feed), as: id, validators: Validators(), move: movedTo.map(Move.init(to:)),
            at: Timestamp(seconds: 1_700_000_000 + day * 86_400))
    }

    func readAll(pruning: Bool = false) throws {
        try database.markRead(database.itemIDs())
        if pruning { _ = try database.prune(before: Timestamp(seconds: .max)) }
    }

    var items: [Item] { get throws { try database.items(database.itemIDs().sorted()) } }
    /// Starred if unread.
    var titles: [String] { get throws { try items.map { ($0.entry.title ?? "") + ($0.isRead ? "" : "*") } } }
    var urls: [String] { get throws { try database.subscriptions().map(\.url) } }
}

/// An RSS item from words such as "id=1 title=A date=5", where a date is a day of March 2024.
func item(_ words: String) -> String {
    words.split(separator: " ").map { word in
        let value = word.drop { $0 != "=" }.dropFirst().replacing("_", with: " ")
        return switch word.prefix(while: { $0 != "=" }) {
        case "id": "<guid isPermaLink='false'>\(value)</guid>"
        case "date": "<pubDate>2024-03-\(value)T10:20:30Z</pubDate>"
        case "text": "<description><![CDATA[\(value)]]></description>"
        case "file": "<enclosure url='\(value)'/>"
        case let name: "<\(name)>\(value)</\(name)>"
        }
    }.joined()
}

@Suite struct FeedIdentityTests {
    private func added(_ before: String, _ after: String, pruning: Bool, from url: String = "http://a.test/feed") throws
        -> Int
    {
        let shelf = try Shelf()
        try shelf.save(before.split(separator: "|").map { item(String($0)) })
        try shelf.readAll(pruning: pruning)
        let kept = try shelf.items.count
        let added = try shelf.save(after.split(separator: "|").map { item(String($0)) }, from: url).added
        #expect(
            try shelf.items.map(\.isRead) == Array(repeating: true, count: kept) + Array(repeating: false, count: added)
        )
        return added
    }

    @Test(
        arguments: [
            ("id=1 title=A link=a date=1 text=x", "id=1 title=A link=a date=2 text=x", 0),
            ("id=1 title=A link=a date=1 text=x", "id=2 title=A link=a date=1 text=x", 0),
            ("id=1 title=A link=a date=1 text=x", "id=1 title=B link=a date=1 text=y", 0),
            ("id=1 title=A link=a date=1 text=x", "id=1 title=B link=b date=1 text=x", 0),
            ("id=1 title=A link=a date=1 text=x", "id=1", 0),
            ("id=1 title=A", "id=1 title=B", 0),
            ("title=A date=1", "title=A date=2", 0),
            ("title=A link=a", "title=B link=a", 0),
            ("title=A link=a date=1 text=x", "title=A link=a date=1 text=y", 0),
            ("id=1 title=A date=1 file=a.mp3", "id=1 title=A date=1 file=b.mp3", 0),
            ("id=1 title=A link=a date=1 text=x", "id=1 title=B link=b date=2 text=y", 1),
            ("id=1 title=A link=a date=1 text=x", "id=1 title=B link=b date=1 text=y", 1),
            ("id=1 title=A link=a date=1 text=x", "id=1 title=A link=a date=2 text=y", 1),
            ("id=1 title=A date=1 text=x file=a.mp3", "id=1 title=A date=2 text=x file=b.mp3", 1),
            ("id=1 title=A date=1 text=x", "id=2 title=A date=2 text=x", 1),
            ("title=A date=1 file=a.mp3", "title=A date=1 file=b.mp3", 1),
            ("title=A text=x", "title=A text=y", 1),
            ("id=1 title=B|id=2 title=A", "id=1 title=C|id=2 title=B", 1),
            ("id=1 title=B|id=2 title=A", "id=1 title=D|id=2 title=C", 2),
            ("title=A date=2|title=A date=1", "title=A date=3|title=A date=2", 1),
            ("title=A link=a text=x|title=A link=a text=y", "title=A link=a text=z", 1),
        ], [false, true])
    func entryIsNewOnlyIfItIsAnotherArticle(history: (String, String, Int), pruning: Bool) throws {
        #expect(try added(history.0, history.1, pruning: pruning) == history.2)
    }

    @Test(arguments: [false, true]) func relativeLinksMoveWithTheirFeed(pruning: Bool) throws {
        let entries = "title=A link=a/ text=<img_src=\"a.png\"> file=a.mp3|link=/b|title=C link=c?p=1"
        #expect(try added(entries, entries, pruning: pruning, from: "https://b.test/new/feed") == 0)
    }

    @Test(arguments: [("Rain_at_noon,_then_sun._More_soon.", 0), ("Rain_at_noon,_than_sun.", 0), ("Snow_all_day.", 1)])
    func redatedEditIsToldFromTheNextBulletin(text: String, expected: Int) throws {
        #expect(
            try added(
                "id=1 title=A date=1 text=Rain_at_noon,_then_sun.", "id=1 title=A date=2 text=\(text)", pruning: false)
                == expected)
        #expect(
            try added(
                "id=1 title=A date=1 text=The_river_is_at_3_feet.", "id=1 title=A date=2 text=The_river_is_at_4_feet.",
                pruning: false) == 1)
    }

    @Test(arguments: ["id=1", "id=1 title=A text=", "id=1 title=A text=<p>&nbsp;</p>"])
    func emptyEntryErasesNothing(words: String) throws {
        let shelf = try Shelf()
        try shelf.save([item("id=1 title=A link=a date=1 text=x file=a.mp3 author=Desk category=c")])
        let before = try shelf.items.map(\.entry)
        try shelf.save([item(words)])
        #expect(try shelf.items.map(\.entry) == before)
    }

    /// A publisher with random habits posts and edits, while the user reads and prunes. Each text names its article.
    @Test(arguments: 0..<4) func noHistoryLosesOrRepeatsAnArticle(batch: UInt64) throws {
        for seed in batch * 40..<batch * 40 + 40 {
            var random = SeededGenerator(seed: seed)
            func pick<Value>(_ values: Value...) -> Value { values.randomElement(using: &random)! }
            // A feed has at most one field that changes on every run, and is not edited on top of that.
            let restless = pick("", "", "id", "position", "date", "address")
            let (ids, links) = (pick("own", "same", "none"), pick("own", "same", "none"))
            let (hasDates, hasFiles, hasOwnTitles) = (pick(true, false), pick(true, false), pick(true, true, false))
            let window = pick(2, 3, 5)
            let shelf = try Shelf()
            var edits: [Int] = []
            for run in 1...8 {
                let known = edits.count
                if restless == "", known > 0, pick(true, false) { edits[known - 1] += 1 }
                edits += Array(repeating: 0, count: run == 1 ? window : pick(0, 1, 1, 2, window))
                let entries = edits.indices.suffix(window).reversed().enumerated().map { position, number in
                    let id =
                        ["id": "\(run)-\(number)", "position": "\(position)"][restless]
                        ?? ["own": "n\(number)", "same": "x"][ids]
                    let date =
                        restless == "date"
                        ? "2024-04-01T00:0\(run):00Z" : hasDates ? "2024-01-01T05:\(10 + number):30Z" : nil
                    let words = [
                        id.map { "id=" + $0 }, date.map { "pubDate=" + $0 },
                        ["own": "link=p\(number)", "same": "link=home"][links],
                        "title=Post_\(hasOwnTitles ? number : 0)_v\(edits[number])", "text=\(number)",
                        hasFiles ? "file=\(number).mp3" : nil,
                    ]
                    return item(words.compactMap { $0 }.joined(separator: " "))
                }
                let before = try shelf.items.map(\.entry.content)
                try shelf.save(entries, from: "http://a.test/\(restless == "address" ? run : 0)/feed")
                let after = try shelf.items
                #expect(after.filter(\.isRead).map(\.entry.content) == before, "seed \(seed), run \(run)")
                #expect(
                    after.filter { !$0.isRead }.map(\.entry.content)
                        == (known..<edits.count).reversed().map { "\($0)" },
                    "seed \(seed), run \(run)")
                try shelf.readAll(pruning: pick(true, false, false))
            }
        }
    }
}
