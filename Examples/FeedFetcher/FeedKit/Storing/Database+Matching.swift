/// Finding the stored item that each fetched entry is.
extension Database {
    enum Match: Equatable {
        case new, pruned
        case item(Int)
    }

    func match(_ packed: PackedFeed, in feed: Int) throws -> [Match] {
        var matches: [Match] = Array(repeating: .new, count: packed.entryCount)
        let (hasItems, hasTraces, hasOldKeys): (Bool, Bool, Bool) = try connection.query(
            """
            SELECT EXISTS (SELECT 1 FROM items WHERE feed = ?1), EXISTS (SELECT 1 FROM pruned WHERE feed = ?1), old_keys
            FROM feeds WHERE id = ?1
            """, [.integer(feed)]
        ) { ($0.number(0) != 0, $0.number(1) != 0, $0.number(2) != 0) }[0]
        guard hasItems || hasTraces || hasOldKeys else { return matches }
        let (entries, keys): ([Entry], [String]) = (
            matches.indices.map(packed.comparableEntry), matches.indices.map(packed.key)
        )
        if hasOldKeys { try renewKeys(of: entries, keys: keys, in: feed) }

        for (key, indices): (String, [Int]) in Dictionary(grouping: entries.indices, by: { keys[$0] }) {
            let items: [ItemMatcher.Stored] = try stored(Self.itemsUnderKey, feed, key)
            let traces: [ItemMatcher.Stored] = hasTraces ? try stored(Self.tracesUnderKey, feed, key) : []
            let ids: [Int?] =
                traces.isEmpty
                ? ItemMatcher.match(indices.map { entries[$0] }, with: items)
                : ItemMatcher.match(indices.map { entries[$0].trace }, with: items.map { ($0, $1.trace) } + traces)
            for case (let index, let id?) in zip(indices, ids) { matches[index] = id < 0 ? .pruned : .item(id) }
        }
        return matches
    }

    private static let itemsUnderKey: StaticString =
        "SELECT id, title, link, published, content FROM items WHERE feed = ? AND key = ?"
    /// Negative numbers keep traces apart from items.
    private static let tracesUnderKey: StaticString =
        "SELECT -rowid, title, link, published, content FROM pruned WHERE feed = ? AND key = ?"

    private func stored(_ sql: StaticString, _ feed: Int, _ key: String) throws -> [ItemMatcher.Stored] {
        try connection.query(sql, [.integer(feed), .text(key)]) { ($0.number(0), $0.comparableEntry) }
    }

    /// The key of an entry with no id is made of its title and date, and version 1 misread or missed some of those.
    /// So that such an entry does not come back as new, its item is found once by link and text, and gets today's key.
    private func renewKeys(of entries: [Entry], keys: [String], in feed: Int) throws {
        func likeness(_ entry: Entry) -> [String?] { [entry.link, entry.content.map(HTML.plainText) ?? entry.title] }
        func traceLikeness(_ trace: Entry) -> [String?] { [trace.link, trace.title] }
        let current: Set<String> = Set(keys)
        func orphans(_ sql: StaticString, by trait: (Entry) -> [String?]) throws -> [[String?]: [Int]] {
            var rows: [[String?]: [Int]] = [:]
            try connection.scan(sql, [.integer(feed)]) { (row: Row) in
                if !current.contains(row.text(5) ?? "") {
                    rows[trait(row.comparableEntry), default: []].append(row.number(0))
                }
                return true
            }
            return rows
        }
        var items: [[String?]: [Int]] = try orphans(
            "SELECT id, title, link, published, content, key FROM items WHERE feed = ? AND guid IS NULL", by: likeness)
        var traces: [[String?]: [Int]] = try orphans(
            "SELECT rowid, title, link, published, content, key FROM pruned WHERE feed = ? AND key NOT LIKE 'id%'",
            by: traceLikeness)
        for (entry, key): (Entry, String) in zip(entries, keys) where entry.id == nil {
            guard try stored(Self.itemsUnderKey, feed, key).isEmpty, try stored(Self.tracesUnderKey, feed, key).isEmpty
            else { continue }
            // As everywhere, an entry that could be either of two items is neither.
            if let ids: [Int] = items.removeValue(forKey: likeness(entry)), ids.count == 1 {
                try connection.run("UPDATE items SET key = ? WHERE id = ?", [.text(key), .integer(ids[0])])
            } else if let rows: [Int] = traces.removeValue(forKey: traceLikeness(entry.trace)), rows.count == 1 {
                try connection.run("UPDATE pruned SET key = ? WHERE rowid = ?", [.text(key), .integer(rows[0])])
            }
        }
        try connection.run("UPDATE feeds SET old_keys = 0 WHERE id = ?", [.integer(feed)])
    }
}

extension Row {
    fileprivate var comparableEntry: Entry {
        Entry(title: text(1), link: text(2), published: timestamp(3), content: text(4))
    }
}
