/// Giving a feed a new address, and merging two that have come to share one.
extension Database {
    /// Decides on a move, and carries it out. After a merge, `id` is the subscription that remains.
    func weigh(_ claim: Move, bringing feed: PackedFeed, for id: inout Int, at now: Timestamp) throws -> Move? {
        var move: Move = claim
        guard
            let (url, hasWorked, since): (String?, Bool, Int) = try connection.query(
                """
                SELECT url, last_success NOT NULL, iif(moving_to = ?1, min(moving_since, ?2), ?2) FROM feeds WHERE id = ?3
                """, [.text(move.address), .integer(now.seconds), .integer(id)],
                reading: { ($0.text(0), $0.flag(1), $0.number(2)) }
            ).first, url != move.address
        else { return nil }
        let isAdopted: Bool =
            try !hasWorked || now.seconds - since >= Move.probationInSeconds
            || match(feed, with: articles(of: id).filter { !$0.isUnconfirmed }).contains { $0?.isCertain == true }
        // With no validators, the next fetch shows whether the claim still stands.
        try connection.run(
            "UPDATE feeds SET (moving_to, moving_since, etag, last_modified) = (?, ?, NULL, NULL) WHERE id = ?",
            [.text(isAdopted ? nil : move.address), .integer(isAdopted ? nil : since), .integer(id)])
        guard isAdopted else { return move }
        if let other: Int = try connection.query(
            "SELECT id FROM feeds WHERE url = ?", [.text(move.address)], reading: { $0.number(0) }
        ).first {
            try merge(id, into: other)
            (id, move.verdict) = (other, .merged)
        } else {
            try connection.run("UPDATE feeds SET url = ? WHERE id = ?", [.text(move.address), .integer(id)])
            move.verdict = .adopted
        }
        return move
    }

    /// Only articles that are certainly the same become one. All others are kept side by side.
    private func merge(_ id: Int, into other: Int) throws {
        let leaving: [Article] = try articles(of: id)
        let matches: [Match?] = try match(leaving.map(\.fingerprint), with: articles(of: other)) {
            try content(of: leaving[$0])
        }
        for case (let article, let match?) in zip(leaving, matches) where match.isCertain {
            let (kept, twin): (Article, Article) =
                match.article.isPruned ? (article, match.article) : (match.article, article)
            if twin.isPruned {
                // Only what had been read can have been pruned.
                if !kept.isPruned { try markRead([kept.row]) }
                try connection.run("DELETE FROM pruned WHERE rowid = ?", [.integer(twin.row)])
            } else {
                for step: StaticString in Self.itemMerge {
                    try connection.run(step, [.integer(twin.row), .integer(kept.row)])
                }
                try renewSearchText(of: kept.row)
            }
        }
        for step: StaticString in Self.feedMerge { try connection.run(step, [.integer(id), .integer(other)]) }
    }

    /// Item ?1 goes into item ?2. What was read in either stays read.
    private static let itemMerge: [StaticString] = [
        """
        UPDATE items SET (read, guid, title, link, published, author, categories, enclosure_url, enclosure_type,
            enclosure_length, content) = (max(items.read, twin.read), coalesce(items.guid, twin.guid),
            coalesce(items.title, twin.title), coalesce(items.link, twin.link), coalesce(items.published, twin.published),
            coalesce(items.author, twin.author), coalesce(items.categories, twin.categories),
            coalesce(items.enclosure_url, twin.enclosure_url), coalesce(items.enclosure_type, twin.enclosure_type),
            coalesce(items.enclosure_length, twin.enclosure_length), coalesce(items.content, twin.content))
        FROM items AS twin WHERE twin.id = ?1 AND items.id = ?2
        """,
        """
        UPDATE OR REPLACE pages SET item = ?2 WHERE item = ?1
            AND NOT EXISTS (SELECT 1 FROM pages WHERE item = ?2 AND html NOT NULL)
        """,
        "DELETE FROM items WHERE id = ?1 AND id != ?2",
    ]

    /// Feed ?1 goes into feed ?2.
    private static let feedMerge: [StaticString] = [
        "UPDATE items SET feed = ?2 WHERE feed = ?1",
        "UPDATE pruned SET feed = ?2 WHERE feed = ?1",
        """
        UPDATE feeds SET folder = coalesce(feeds.folder, twin.folder),
            given_title = coalesce(feeds.given_title, twin.given_title)
        FROM feeds AS twin WHERE twin.id = ?1 AND feeds.id = ?2
        """,
        "DELETE FROM feeds WHERE id = ?1 AND id != ?2",
    ]
}
