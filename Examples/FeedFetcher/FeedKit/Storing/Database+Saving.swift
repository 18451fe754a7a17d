/// Storing what a fetch brought.
extension Database {
    /// An insertion of many rows keeps a copy of the few pages that it changes, and writing those to a temporary file
    /// costs more than the insertion saves. Other commands keep such files, since theirs can be as large as the database.
    func prepareForManySaves() throws { try connection.execute("PRAGMA temp_store = MEMORY") }

    /// Stores a feed with its validators in one transaction. A nil `feed` is one that has not changed.
    ///
    /// With a `move`, the feed came from an address that claims to be the subscription's new one.
    package func save(
        _ feed: PackedFeed?, as id: Int, validators: Validators, move: Move? = nil, at now: Timestamp = .now
    )
        throws -> Saved
    {
        try connection.transaction {
            var (saved, id): (Saved, Int) = (Saved(), id)
            if let feed, let move {
                saved.move = try weigh(move, bringing: feed, for: &id, at: now)
            } else {
                try connection.run(
                    "UPDATE feeds SET moving_to = NULL, moving_since = NULL WHERE id = ?", [.integer(id)])
            }
            try connection.run(
                "UPDATE feeds SET last_success = ?, last_error = NULL, failures = 0, retry_at = NULL, gone = 0 WHERE id = ?",
                [.integer(now.seconds), .integer(id)])
            guard let feed else { return saved }
            let isUnconfirmed: Bool = saved.move?.verdict == .pending
            saved.added = try saveEntries(of: feed, in: id, isUnconfirmed: isUnconfirmed)
            guard !isUnconfirmed else { return saved }
            saved.title =
                try connection.query(
                    """
                    UPDATE feeds SET title = coalesce(given_title, ?, title), link = coalesce(?, link),
                        icon = coalesce(?, icon), etag = ?, last_modified = ?, last_download = ? WHERE id = ? RETURNING title
                    """,
                    [
                        .text(feed.title), .text(feed.link), .text(feed.icon), .text(validators.etag),
                        .text(validators.lastModified), .integer(now.seconds), .integer(id),
                    ]
                ) { $0.text(0) }.first ?? nil
            return saved
        }
    }

    /// Returns how many are new. Entries that may be a stranger's are kept, but change none of the feed's own.
    func saveEntries(of feed: PackedFeed, in id: Int, isUnconfirmed: Bool) throws -> Int {
        // Another run may have removed the feed since this one read the list.
        guard try !connection.query("SELECT 1 FROM feeds WHERE id = ?", [.integer(id)], reading: { _ in }).isEmpty
        else { return 0 }
        let known: [Article] = try articles(of: id).filter { $0.isUnconfirmed || !isUnconfirmed }
        var new: [Int] = []
        for (entry, match): (Int, Match?) in try match(feed, with: known).enumerated() {
            guard let (article, _, isIdentical): Match = match else {
                new.append(entry)
                continue
            }
            if article.isUnconfirmed && !isUnconfirmed { try confirm(article) }
            if !article.isPruned {
                if try connection.run(Self.updateItem, id: article.row, feed.values, in: [feed.editablePart(entry)]) > 0
                {
                    try renewSearchText(of: article.row)
                }
            } else if !isIdentical {
                // Or else one small change after another would add up to a new article.
                try connection.run(Self.updateTrace, feed.fingerprint(entry).columns + [.integer(article.row)])
            }
        }
        for start: Int in stride(from: 0, to: new.count, by: Self.rowsPerInsertion) {
            try insert(
                Array(new[start...].prefix(Self.rowsPerInsertion)), of: feed, in: id, isUnconfirmed: isUnconfirmed)
        }
        return new.count
    }

    private func insert(_ entries: [Int], of feed: PackedFeed, in id: Int, isUnconfirmed: Bool) throws {
        try connection.run(Self.insertItems, id: id, feed.values, in: entries.map(feed.row))
        let first: Int = connection.lastInsertedID - entries.count + 1
        for (item, entry): (Int, Int) in zip(first..., entries) {
            try connection.run(
                "INSERT INTO search_texts VALUES (?, ?)", id: item, feed.values, in: [feed.searchText(entry)])
        }
        if isUnconfirmed { try connection.run("UPDATE items SET unconfirmed = 1 WHERE id >= ?", [.integer(first)]) }
    }

    private func confirm(_ article: Article) throws {
        try connection.run(
            article.isPruned
                ? "UPDATE pruned SET unconfirmed = 0 WHERE rowid = ?" : "UPDATE items SET unconfirmed = 0 WHERE id = ?",
            [.integer(article.row)])
    }

    /// A guess that takes most feeds whole. Each number up to this one is a statement to prepare and keep.
    private static let rowsPerInsertion: Int = 64

    private static let insertItems: StaticString = """
        INSERT INTO items (feed, guid, title, link, published, author, categories, enclosure_url, enclosure_type,
            enclosure_length, content, date) VALUES
        """

    /// Erases nothing that the entry now lacks, and writes nothing for one that is as it was. No edit moves an item ahead of
    /// the present.
    private static let updateItem: StaticString = """
        UPDATE items SET (guid, title, link, published, author, categories, enclosure_url, enclosure_type,
            enclosure_length, content, date) = (coalesce(?2, guid), coalesce(?3, title), coalesce(?4, link),
            coalesce(?5, published), coalesce(?6, author), coalesce(?7, categories), coalesce(?8, enclosure_url),
            iif(?8 IS NULL, enclosure_type, ?9), iif(?8 IS NULL, enclosure_length, ?10), coalesce(?11, content),
            iif(?5 IS NOT published AND ?5 <= CAST(strftime('%s') AS INTEGER), ?5, date))
        WHERE id = ?1 AND (guid, title, link, published, author, categories, enclosure_url, enclosure_type,
            enclosure_length, content) IS NOT (?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)
        """

    private static let updateTrace: StaticString = """
        UPDATE pruned SET (guid, published, title, link, content, enclosure) = (coalesce(?, guid),
            coalesce(?, published), coalesce(?, title), coalesce(?, link), coalesce(?, content), coalesce(?, enclosure))
        WHERE rowid = ?
        """
}
