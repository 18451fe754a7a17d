/// The list of subscriptions.
extension Database {
    /// Adds the feeds that are not there yet, and returns how many those were. A title given here outlasts the feed's own.
    @discardableResult
    package func subscribe(to feeds: [Subscription]) throws -> Int {
        try connection.transaction {
            var seen: Set<String> = []
            return try feeds.filter { seen.insert($0.url).inserted }.reduce(0) { (added: Int, feed: Subscription) in
                let isNew: Int = try connection.run(
                    "INSERT INTO feeds (url, link) SELECT ?1, ?2 WHERE NOT EXISTS (SELECT 1 FROM feeds WHERE url = ?1)",
                    [.text(feed.url), .text(feed.link)])
                try connection.run(
                    """
                    UPDATE feeds SET title = coalesce(?2, title), given_title = coalesce(?2, given_title),
                        folder = coalesce(folder, ?3) WHERE url = ?1
                    """, [.text(feed.url), .text(feed.title), .lines(feed.folder)])
                return added + isNew
            }
        }
    }

    /// Removes the feeds with their items and saved pages.
    package func unsubscribe(from ids: [Int]) throws {
        try connection.transaction {
            for id: Int in ids { try connection.run("DELETE FROM feeds WHERE id = ?", [.integer(id)]) }
        }
    }

    package func subscriptions() throws -> [Subscription] {
        // The star takes the columns that the file's version has. A migration adds new ones at the end.
        try connection.query("SELECT * FROM feeds ORDER BY id") { (row: Row) in
            Subscription(
                id: row.number(0), url: row.text(1) ?? "", title: row.text(2), link: row.text(3), icon: row.text(4),
                folder: row.lines(5), validators: Validators(etag: row.text(6), lastModified: row.text(7)),
                lastDownload: row.columnCount > 14 ? row.timestamp(13) : nil, lastSuccess: row.timestamp(8),
                setback: row.setback(9))
        }
    }

    /// By feed id. A feed with no items is absent.
    package func itemCounts() throws -> [Int: (all: Int, unread: Int)] {
        Dictionary(
            uniqueKeysWithValues: try connection.query("SELECT feed, count(*), sum(NOT read) FROM items GROUP BY feed")
            {
                ($0.number(0), ($0.number(1), $0.number(2)))
            })
    }

    /// The feed keeps its items and validators.
    package func record(_ setback: Setback, ofFeed id: Int) throws {
        try connection.run(
            "UPDATE feeds SET (last_error, failures, retry_at, gone) = (?, ?, ?, ?) WHERE id = ?",
            setback.columns + [.integer(id)])
    }
}
