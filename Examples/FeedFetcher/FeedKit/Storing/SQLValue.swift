import CSQLite

/// A value for a statement's `?`. Nil is NULL.
enum SQLValue {
    case integer(Int?)
    case text(String?)

    /// A list of single lines, kept as one text.
    static func lines(_ lines: [String]) -> SQLValue { .text(lines.isEmpty ? nil : lines.joined(separator: "\n")) }

    /// Returns SQLite's status.
    func bind(to statement: OpaquePointer, at index: Int32) -> Int32 {
        switch self {
        case .integer(let number?):
            return sqlite3_bind_int64(statement, index, Int64(number))
        case .text(let text?):
            // SQLITE_TRANSIENT, a macro that Swift cannot see: SQLite makes its own copy.
            let copy: sqlite3_destructor_type = unsafeBitCast(-1, to: sqlite3_destructor_type.self)
            return sqlite3_bind_text64(statement, index, text, UInt64(text.utf8.count), copy, UInt8(SQLITE_UTF8))
        case .integer(nil), .text(nil):
            return sqlite3_bind_null(statement, index)
        }
    }
}
