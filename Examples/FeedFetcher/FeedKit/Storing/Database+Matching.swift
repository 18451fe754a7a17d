/// What is known of a feed's articles, for ``Identity`` to match entries with.
extension Database {
    /// An item, or the trace of one that was pruned.
    struct Article {
        /// In `items`, or in `pruned`.
        var row: Int
        var isPruned: Bool
        /// It came from an address that the feed may not have moved to. See ``Move``.
        var isUnconfirmed: Bool
        var fingerprint: Fingerprint
    }

    typealias Match = (article: Article, isCertain: Bool, isIdentical: Bool)

    /// The traces and then the items, each oldest first.
    func articles(of feed: Int) throws -> [Article] {
        try connection.query(
            "SELECT rowid, unconfirmed, guid, published, title, link, content, enclosure FROM pruned WHERE feed = ?",
            [.integer(feed)]
        ) {
            Article(row: $0.number(0), isPruned: true, isUnconfirmed: $0.flag(1), fingerprint: Fingerprint($0, from: 2))
        }
            + connection.query(
                """
                SELECT id, unconfirmed, guid, title, link, published, author, categories, enclosure_url, enclosure_type,
                    enclosure_length, content FROM items WHERE feed = ?
                """, [.integer(feed)]
            ) {
                Article(
                    row: $0.number(0), isPruned: false, isUnconfirmed: $0.flag(1),
                    fingerprint: Fingerprint(Entry($0, from: 2)))
            }.sorted { $0.row < $1.row }
    }

    /// The article that each fingerprint is, if any. `text` gives the content that one was made from.
    func match(_ fingerprints: [Fingerprint], with articles: [Article], text: @escaping (Int) throws -> String?) throws
        -> [Match?]
    {
        try Identity.match(fingerprints, with: articles.map(\.fingerprint)) { (entry: Int, known: Int) in
            guard let old: String = try content(of: articles[known]), let new: String = try text(entry) else {
                return false
            }
            return Identity.isRetouch(of: old, to: new)
        }
        .map { $0.map { (articles[$0.known], $0.isCertain, $0.isIdentical) } }
    }

    func match(_ feed: PackedFeed, with articles: [Article]) throws -> [Match?] {
        // Most of a first fetch's time would go into fingerprints that nothing is compared with.
        guard !articles.isEmpty else { return Array(repeating: nil, count: feed.entries.count) }
        return try match(feed.entries.map(feed.fingerprint), with: articles, text: feed.content)
    }

    func content(of article: Article) throws -> String? {
        article.isPruned ? nil : try items([article.row]).first?.entry.content
    }
}
