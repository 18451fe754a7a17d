/// Storing what a fetch brought.
extension Database {
    /// Stores a feed with its validators in one transaction. A nil `feed` is one that has not changed.
    package func save(_ feed: Feed?, as id: Int, validators: Validators, movedTo newURL: String?) throws -> Saved {
        try connection.transaction {
            let id: Int = try newURL.map { try move(id, to: $0) } ?? id
            let now: Int = Timestamp.now.seconds
            let isSubscribed: Bool =
                try connection.run(
                    "UPDATE feeds SET last_success = ?, last_error = NULL, failures = 0, retry_at = NULL, gone = 0 WHERE id = ?",
                    [.integer(now), .integer(id)])
                > 0
            // Another run may have removed the feed since this one read the list.
            guard isSubscribed, let feed else { return Saved() }
            try connection.run(
                """
                UPDATE feeds SET title = coalesce(?, title), link = coalesce(?, link), icon = coalesce(?, icon),
                    etag = ?, last_modified = ? WHERE id = ?
                """,
                [
                    .text(feed.title), .text(feed.link), .text(feed.icon), .text(validators.etag),
                    .text(validators.lastModified), .integer(id),
                ])
            return Saved(title: feed.title, added: try save(feed.entries, in: id, now: now))
        }
    }

    private func save(_ entries: [Entry], in feed: Int, now: Int) throws -> Int {
        let keys: [String] = entries.indices.map { entries[$0].key }
        let matches: [Match] = try match(entries, keys: keys, in: feed)
        for index: Int in entries.indices where matches[index] != .pruned {
            try write(entries[index], as: matches[index], key: keys[index], in: feed, now: now)
        }
        return matches.count { $0 == .new }
    }

    private func write(_ entry: borrowing Entry, as match: Match, key: String, in feed: Int, now: Int) throws {
        let item: Int? = if case .item(let id) = match { id } else { nil }
        let values: [SQLValue] = [
            .text(entry.title), .text(entry.link), .integer(entry.published?.seconds), .text(entry.author),
            .lines(entry.categories), .text(entry.enclosure?.url), .text(entry.enclosure?.type),
            .integer(entry.enclosure?.length), .text(entry.content), .integer(item ?? feed), .text(key),
            .text(entry.id), .integer(now),
        ]
        // An update ends with the item's id, where an insertion goes on from the feed's.
        try connection.run(item == nil ? Self.insertItem : Self.updateItem, item == nil ? values : values.dropLast(3))
    }

    /// Gives a feed its new URL. If that is subscribed too, the two become one. Returns the id that remains.
    private func move(_ id: Int, to url: String) throws -> Int {
        let other: Int? = try connection.query("SELECT id FROM feeds WHERE url = ?", [.text(url)]) { $0.number(0) }
            .first
        guard let other, other != id else {
            // The old place's validators may match at the new one by chance.
            try connection.run(
                "UPDATE feeds SET url = ?, etag = NULL, last_modified = NULL WHERE id = ?", [.text(url), .integer(id)])
            return id
        }
        for step: StaticString in Self.mergeSteps { try connection.run(step, [.integer(id), .integer(other)]) }
        return other
    }

    private static let insertItem: StaticString = """
        INSERT INTO items (title, link, published, author, categories, enclosure_url, enclosure_type,
            enclosure_length, content, feed, key, guid, date)
        VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, coalesce(?3, ?13))
        """

    /// Writes nothing when nothing differs.
    private static let updateItem: StaticString = """
        UPDATE items SET (title, link, published, author, categories, enclosure_url, enclosure_type,
            enclosure_length, content, date) = (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, coalesce(?3, date))
        WHERE id = ?10 AND (title, link, published, author, categories, enclosure_url, enclosure_type,
            enclosure_length, content) IS NOT (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)
        """

    /// Feed ?1 goes into feed ?2. What was read in either stays read.
    private static let mergeSteps: [StaticString] = [
        "UPDATE items SET read = 1 WHERE feed = ?2 AND key IN (SELECT key FROM items WHERE feed = ?1 AND read)",
        """
        UPDATE pruned SET feed = ?2 WHERE feed = ?1
            AND key NOT IN (SELECT key FROM items WHERE feed = ?2 UNION SELECT key FROM pruned WHERE feed = ?2)
        """,
        "UPDATE feeds SET old_keys = 1 WHERE id = ?2 AND (SELECT old_keys FROM feeds WHERE id = ?1)",
        "UPDATE items SET feed = ?2 WHERE feed = ?1 AND key NOT IN (SELECT key FROM items WHERE feed = ?2)",
        "UPDATE feeds SET folder = coalesce(folder, (SELECT folder FROM feeds WHERE id = ?1)) WHERE id = ?2",
        "DELETE FROM feeds WHERE id = ?1 AND id != ?2",
    ]
}
