import CSQLite

/// The current row of a query, valid until its next one. NULL is nil.
struct Row {
    let statement: OpaquePointer

    var columnCount: Int32 { sqlite3_column_count(statement) }

    /// For a column that is never NULL.
    func number(_ column: Int32) -> Int { Int(sqlite3_column_int64(statement, column)) }

    func integer(_ column: Int32) -> Int? {
        sqlite3_column_type(statement, column) == SQLITE_NULL ? nil : number(column)
    }

    func text(_ column: Int32) -> String? {
        guard let start: UnsafePointer<UInt8> = sqlite3_column_text(statement, column) else { return nil }
        let count: Int = Int(sqlite3_column_bytes(statement, column))
        return String(decoding: UnsafeBufferPointer(start: start, count: count), as: UTF8.self)
    }

    /// A text's bytes, valid as long as the row.
    func bytes(_ column: Int32) -> UnsafeRawBufferPointer {
        UnsafeRawBufferPointer(
            start: sqlite3_column_blob(statement, column), count: Int(sqlite3_column_bytes(statement, column)))
    }

    func flag(_ column: Int32) -> Bool { number(column) != 0 }

    func lines(_ column: Int32) -> [String] { text(column)?.split(separator: "\n").map(String.init) ?? [] }

    func timestamp(_ column: Int32) -> Timestamp? { integer(column).map(Timestamp.init(seconds:)) }

    /// From four columns in a row: the error, the count, the time of the next try and whether it is gone.
    func setback(_ first: Int32) -> Setback? {
        guard let reason: String = text(first) else { return nil }
        // A version 1 file, which a reading command leaves as it is, has only the first.
        guard columnCount > first + 1 else { return Setback(reason: reason, count: 0, isGone: false) }
        return Setback(
            reason: reason, count: number(first + 1), retryAt: timestamp(first + 2), isGone: flag(first + 3))
    }
}

extension Entry {
    /// From the ten columns of `items` that begin with `guid`.
    init(_ row: Row, from first: Int32) {
        self.init(
            id: row.text(first), title: row.text(first + 1), link: row.text(first + 2),
            published: row.timestamp(first + 3),
            author: row.text(first + 4), categories: row.lines(first + 5), content: row.text(first + 9),
            enclosure: row.text(first + 6).map {
                Enclosure(url: $0, type: row.text(first + 7), length: row.integer(first + 8))
            })
    }
}
