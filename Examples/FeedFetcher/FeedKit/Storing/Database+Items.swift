/// Reading items, and marking them read.
extension Database {
    /// Newest first, where an undated item is as new as the fetch that found it. A nil limit is none.
    package func itemIDs(feed: Int? = nil, unreadOnly: Bool = false, since: Timestamp? = nil, limit: Int? = nil) throws
        -> [Int]
    {
        try connection.query(
            """
            SELECT id FROM items INDEXED BY items_by_date
            WHERE feed BETWEEN coalesce(?1, 0) AND coalesce(?1, 1 << 62) AND read <= ?2 AND date >= ?4
            ORDER BY date DESC, id LIMIT coalesce(?3, -1)
            """, [.integer(feed), .integer(unreadOnly ? 0 : 1), .integer(limit), .integer(since?.seconds ?? Int.min)]
        ) { $0.number(0) }
    }

    /// The item with this number, or else those that their feeds call by this id.
    package func itemIDs(named name: String) throws -> [Int] {
        guard let id: Int = Int(name) else {
            return try connection.query("SELECT id FROM items WHERE guid = ?", [.text(name)]) { $0.number(0) }
        }
        return try connection.query("SELECT id FROM items WHERE id = ?", [.integer(id)]) { $0.number(0) }
    }

    /// In the order given, without those that are gone.
    package func items(_ ids: [Int]) throws -> [Item] {
        try ids.flatMap { (id: Int) in
            try connection.query(
                """
                SELECT feeds.title, url, read, guid, items.title, items.link, published, author, categories, content,
                    enclosure_url, enclosure_type, enclosure_length
                FROM items JOIN feeds ON feeds.id = feed WHERE items.id = ?
                """, [.integer(id)]
            ) { (row: Row) in
                let entry: Entry = Entry(
                    id: row.text(3), title: row.text(4), link: row.text(5), published: row.timestamp(6),
                    author: row.text(7), categories: row.lines(8), content: row.text(9),
                    enclosure: row.text(10).map {
                        Entry.Enclosure(url: $0, type: row.text(11), length: row.integer(12))
                    })
                return Item(
                    id: id, feedTitle: row.text(0), feedURL: row.text(1) ?? "", isRead: row.number(2) != 0, entry: entry
                )
            }
        }
    }

    /// Returns how many of them were unread.
    @discardableResult
    package func markRead(_ ids: [Int]) throws -> Int {
        try connection.transaction {
            // In order of id, each page of the table is rewritten once.
            try ids.sorted().reduce(0) {
                try $0 + connection.run("UPDATE items SET read = 1 WHERE id = ? AND NOT read", [.integer($1)])
            }
        }
    }
}
