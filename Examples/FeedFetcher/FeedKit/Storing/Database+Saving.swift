/// Storing what a fetch brought.
extension Database {
    /// An insertion of many rows keeps a copy of the few pages that it changes, and writing those to a temporary file
    /// costs more than the insertion saves. Other commands keep such files, since theirs can be as large as the database.
    func prepareForManySaves() throws { try connection.execute("PRAGMA temp_store = MEMORY") }

    /// Stores a feed with its validators in one transaction. A nil `feed` is one that has not changed.
    package func save(_ feed: PackedFeed?, as id: Int, validators: Validators, movedTo newURL: String?) throws -> Saved
    {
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
            return Saved(title: feed.title, added: try saveEntries(of: feed, in: id))
        }
    }

    /// Returns how many are new.
    private func saveEntries(of feed: PackedFeed, in id: Int) throws -> Int {
        var new: [Range<Int>] = []
        for (entry, match): (Int, Match) in try match(feed, in: id).enumerated() {
            switch match {
            case .new: new.append(feed.row(entry))
            case .item(let item):
                try connection.run(Self.updateItem, id: item, feed.values, in: [feed.editablePart(entry)])
            case .pruned: break
            }
        }
        for start: Int in stride(from: 0, to: new.count, by: Self.rowsPerInsertion) {
            try connection.run(
                Self.insertItems, id: id, feed.values, in: Array(new[start...].prefix(Self.rowsPerInsertion)))
        }
        return new.count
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

    /// A guess that takes most feeds whole. Each number up to this one is a statement to prepare and keep.
    private static let rowsPerInsertion: Int = 64

    private static let insertItems: StaticString = """
        INSERT INTO items (feed, title, link, published, author, categories, enclosure_url, enclosure_type,
            enclosure_length, content, date, key, guid) VALUES
        """

    /// Writes nothing when nothing differs.
    private static let updateItem: StaticString = """
        UPDATE items SET (title, link, published, author, categories, enclosure_url, enclosure_type,
            enclosure_length, content, date) = (?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, coalesce(?4, date))
        WHERE id = ?1 AND (title, link, published, author, categories, enclosure_url, enclosure_type,
            enclosure_length, content) IS NOT (?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)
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
