/// Finding the items that mention a phrase.
///
/// Each item's ``SearchText`` is stored with it, and an FTS5 index of trigrams names the texts that are worth reading.
/// Indexing an item costs several times as much as fetching it, so the index may lag behind. The texts that it has not
/// reached are all read, and the answer is the same.
extension Database {
    /// Runs of item ids, outside which no item mentions `phrase`.
    func places(toReadFor phrase: Phrase) throws -> [Range<Int>] {
        let end: Int = try connection.query("SELECT max(id) FROM items") { $0.number(0) }[0] + 1
        let indexed: Int = try hasSearchTexts && phrase.query != nil ? lastIndexedItem() : 0
        guard indexed > 0 else { return [0..<end] }
        let candidates: [Int] = try connection.query(
            "SELECT rowid FROM search_index(?) ORDER BY rowid LIMIT ?",
            [.text(phrase.query), .integer(indexed / 8 + 1)]
        ) { $0.number(0) }
        // Where the index rules out little, reading straight through is faster than asking it.
        let covered: Int = candidates.count > indexed / 8 ? candidates[candidates.count - 1] : indexed
        return candidates.map { $0..<$0 + 1 } + [min(covered + 1, end)..<end]
    }

    func itemIDs(mentioning phrase: Phrase, in places: [Range<Int>]) throws -> [Int] {
        let texts: StaticString =
            try hasSearchTexts
            ? "SELECT item, text FROM search_texts WHERE item >= ? AND item < ?"
            : "SELECT id, search_text(title, author, categories, content) FROM items WHERE id >= ? AND id < ?"
        var found: [Int] = []
        // One read transaction spares taking the locks for each run.
        try connection.run("BEGIN")
        defer { _ = try? connection.run("COMMIT") }
        for ids: Range<Int> in places where !ids.isEmpty {
            try connection.scan(texts, [.integer(ids.lowerBound), .integer(ids.upperBound)]) { (row: Row) in
                if phrase.occurs(in: row.bytes(1)) { found.append(row.number(0)) }
                return true
            }
        }
        return found
    }

    /// Adds a few more items to the index. Returns false if none was left.
    package func extendSearchIndex() throws -> Bool {
        try connection.transaction {
            let added: Int = try connection.run(
                """
                INSERT INTO search_index (rowid, text)
                SELECT item, text FROM search_texts WHERE item > ? ORDER BY item LIMIT 256
                """, [.integer(try lastIndexedItem())])
            guard added > 0 else { return false }
            try connection.run(
                """
                UPDATE search_progress SET last_item =
                    (SELECT item FROM search_texts WHERE item > last_item ORDER BY item LIMIT 1 OFFSET ?)
                """, [.integer(added - 1)])
            return true
        }
    }

    /// After an edit. A trigger passes the change on to the index.
    func renewSearchText(of item: Int) throws {
        try connection.run(
            """
            UPDATE search_texts SET text = (SELECT search_text(title, author, categories, content) FROM items WHERE id = ?1)
            WHERE item = ?1
            """, [.integer(item)])
    }

    /// A command that only reads leaves an older file as it is.
    private var hasSearchTexts: Bool { get throws { try Schema.version(of: connection, latest: .max) >= 3 } }

    private func lastIndexedItem() throws -> Int {
        try connection.query("SELECT last_item FROM search_progress") { $0.number(0) }[0]
    }
}
