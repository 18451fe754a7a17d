/// Deleting old items. Each leaves a small trace, by which a fetch knows it and does not store it again.
extension Database {
    /// Deletes the read items that are older than `time`, with their saved pages, and returns how many they were.
    package func prune(before time: Timestamp, feed: Int? = nil) throws -> Int {
        let ids: [Int] = try connection.query(
            "SELECT id FROM items WHERE read AND date < ?1 AND feed = coalesce(?2, feed) ORDER BY id",
            [.integer(time.seconds), .integer(feed)]
        ) { $0.number(0) }
        // Short transactions, so that a fetch from cron never waits long for the lock.
        for start: Int in stride(from: 0, to: ids.count, by: 1000) {
            try connection.transaction {
                for item: Item in try items(Array(ids[start...].prefix(1000))) {
                    try connection.run(
                        """
                        INSERT INTO pruned (guid, published, title, link, content, enclosure, feed, unconfirmed)
                        SELECT ?, ?, ?, ?, ?, ?, feed, unconfirmed FROM items WHERE id = ?
                        """, Fingerprint(item.entry).columns + [.integer(item.id)])
                    try connection.run("DELETE FROM items WHERE id = ?", [.integer(item.id)])
                }
            }
        }
        return ids.count
    }

    /// Gives free space back to the disk. That copies the whole file, so it waits until a quarter is free.
    package func shrink() throws {
        let isWorthIt: Bool = try connection.query(
            "SELECT freelist_count * 4 > page_count FROM pragma_freelist_count, pragma_page_count"
        ) { $0.number(0) != 0 }[0]
        if isWorthIt { try connection.execute("VACUUM") }
    }
}
