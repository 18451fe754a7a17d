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
                    let trace: Entry = item.entry.trace
                    try connection.run(
                        "INSERT INTO pruned SELECT feed, key, ?, ?, published, ? FROM items WHERE id = ?",
                        [.text(trace.title), .text(trace.link), .text(trace.content), .integer(item.id)])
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

extension Entry {
    /// What ``ItemMatcher`` compares, with a digest in place of each text.
    var trace: Entry {
        Entry(title: title.map(digest), link: link.map(digest), published: published, content: content.map(digest))
    }
}

/// FNV-1a in 64 bits. It is part of the file format, so it cannot be Swift's own hash, which differs on each run.
private func digest(_ text: String) -> String {
    String(text.utf8.reduce(0xCBF2_9CE4_8422_2325 as UInt64) { ($0 ^ UInt64($1)) &* 0x100_0000_01B3 }, radix: 36)
}
