/// Reading items, and marking them read.
extension Database {
    /// Newest first, where an undated item is as new as the fetch that found it. A nil limit is none.
    package func itemIDs(
        feed: Int? = nil, unreadOnly: Bool = false, since: Timestamp? = nil, limit: Int? = nil,
        where isWanted: (Int) -> Bool = { _ in true }
    ) throws -> [Int] {
        var newest: [(age: Int, id: Int)] = []
        var oldest: Int = Int.max
        func trim() {
            newest.sort { $0 < $1 }
            guard let limit, newest.count > limit else { return }
            oldest = newest[limit].age
            newest.removeLast(newest.count - limit)
        }
        try connection.scan(
            """
            SELECT id, date FROM items INDEXED BY items_by_date
            WHERE feed BETWEEN coalesce(?1, 0) AND coalesce(?1, 1 << 62) AND read <= ?2 AND date >= ?3
            """, [.integer(feed), .integer(unreadOnly ? 0 : 1), .integer(since?.seconds ?? Int.min)]
        ) { (row: Row) in
            let id: Int = row.number(0)
            if isWanted(id), -row.number(1) <= oldest { newest.append((-row.number(1), id)) }
            if newest.count / 4 > limit ?? Int.max { trim() }
            return true
        }
        trim()
        return newest.map(\.id)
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
                SELECT feeds.title, url, read, guid, items.title, items.link, published, author, categories,
                    enclosure_url, enclosure_type, enclosure_length, content
                FROM items JOIN feeds ON feeds.id = feed WHERE items.id = ?
                """, [.integer(id)]
            ) {
                Item(
                    id: id, feedTitle: $0.text(0), feedURL: $0.text(1) ?? "", isRead: $0.flag(2),
                    entry: Entry($0, from: 3))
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
