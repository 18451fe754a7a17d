import CSQLite
import CoKitLinux
import Glibc

/// An SQLite connection that prepares each statement once. SQL is a `StaticString`, so values can only be bound.
final class Connection {
    /// A statement's text, by its address, and how many rows of values are added to that text.
    private struct Shape: Hashable {
        var sql: UnsafePointer<UInt8>
        var rows: Int
    }

    /// A write takes milliseconds, so a lock held for this long belongs to a process that is stuck.
    private static let patience: Duration = .seconds(30)
    private static let retryInterval: Duration = .milliseconds(5)
    private static let configuration: Void = cokit_sqlite_stop_counting_memory()

    let path: String
    private var handle: OpaquePointer?
    private var statements: [Shape: OpaquePointer] = [:]

    /// `options` are the parameters of SQLite's `file:` URIs, such as `mode=ro`.
    init(path: String, options: String) throws {
        Self.configuration
        self.path = path
        // Without the dot, SQLite would give the name `:memory:` a meaning of its own.
        let name: String = (path.hasPrefix("/") ? "//" : "./") + path.replacing("%", with: "%25")
        let uri: String = "file:" + name.replacing("?", with: "%3F").replacing("#", with: "%23") + "?" + options
        let flags: Int32 = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX
        try check(sqlite3_open_v2(uri, &handle, flags, nil))
        try check(SQLFunctions.install(in: handle))
    }

    deinit {
        for statement: OpaquePointer in statements.values { sqlite3_finalize(statement) }
        sqlite3_close(handle)
    }

    var lastInsertedID: Int { Int(sqlite3_last_insert_rowid(handle)) }

    /// Runs statements that take no values, such as a schema.
    func execute(_ script: String) throws {
        try retryingWhileBusy { try check(sqlite3_exec(handle, script, nil, nil, nil)) }
    }

    /// Returns the number of rows changed.
    @discardableResult
    func run(_ sql: StaticString, _ values: [SQLValue] = []) throws -> Int {
        try scan(sql, values) { _ in true }
        return Int(sqlite3_changes(handle))
    }

    /// Runs a statement whose `?1` is `id`, and whose other values are those in `ranges`.
    ///
    /// If `sql` ends in `VALUES`, each range is a row, with `id` as its first column. SQLite opens the table and its
    /// indices once for each statement, so many rows in one are faster. Each number of rows is prepared once.
    @discardableResult
    func run(_ sql: StaticString, id: Int, _ values: PackedValues, in ranges: [Range<Int>]) throws -> Int {
        let statement: OpaquePointer = try prepared(sql, rows: ranges)
        try check(sqlite3_bind_int64(statement, 1, Int64(id)))
        try values.bind(ranges, to: statement, from: 2) { try step(statement, after: $0) { _ in true } }
        return Int(sqlite3_changes(handle))
    }

    func query<Value>(_ sql: StaticString, _ values: [SQLValue] = [], reading: (Row) -> Value) throws -> [Value] {
        var results: [Value] = []
        try scan(sql, values) {
            results.append(reading($0))
            return true
        }
        return results
    }

    /// Visits rows for as long as `visit` returns true.
    func scan(_ sql: StaticString, _ values: [SQLValue], visit: (Row) throws -> Bool) throws {
        let statement: OpaquePointer = try prepared(sql)
        try PackedValues(values).bind([values.indices], to: statement, from: 1) {
            try step(statement, after: $0, visit: visit)
        }
    }

    /// All of `body` is stored, or none. The write lock is taken first, so what `body` reads stays true.
    /// Inside another transaction it is part of that one, which must then not survive an error from `body`.
    func transaction<Value>(_ body: () throws -> Value) throws -> Value {
        guard sqlite3_get_autocommit(handle) != 0 else { return try body() }
        try run("BEGIN IMMEDIATE")
        do {
            let value: Value = try body()
            try run("COMMIT")
            return value
        } catch {
            // After a full disk, SQLite may have rolled back by itself.
            if sqlite3_get_autocommit(handle) == 0 { try run("ROLLBACK") }
            throw error
        }
    }

    private func step(_ statement: OpaquePointer, after binding: Int32, visit: (Row) throws -> Bool) throws {
        try check(binding)
        defer { sqlite3_reset(statement) }
        // Locks are taken at the first step, so only that one can find the database busy.
        var status: Int32 = try retryingWhileBusy { try check(sqlite3_step(statement)) }
        while status == SQLITE_ROW, try visit(Row(statement: statement)) { status = try check(sqlite3_step(statement)) }
    }

    private func prepared(_ sql: StaticString, rows: [Range<Int>] = []) throws -> OpaquePointer {
        let shape: Shape = Shape(sql: sql.utf8Start, rows: rows.count)
        if let statement: OpaquePointer = statements[shape] { return statement }
        var text: String = sql.description
        if text.hasSuffix("VALUES") {
            text += rows.map { "(?1" + String(repeating: ", ?", count: $0.count) + ")" }.joined(separator: ", ")
        }
        var statement: OpaquePointer?
        try retryingWhileBusy { _ = try check(sqlite3_prepare_v2(handle, text, -1, &statement, nil)) }
        statements[shape] = statement
        return statement!
    }

    /// Unlike SQLite's own busy timeout, this wait ends at Ctrl-C, and also covers the switch to WAL.
    @discardableResult
    private func retryingWhileBusy<Value>(_ attempt: () throws -> Value) throws -> Value {
        var waited: Duration = .zero
        while true {
            do {
                return try attempt()
            } catch let error as StoreError where error.isBusy && waited < Self.patience {
                try co_delay(Self.retryInterval)
                waited += Self.retryInterval
            }
        }
    }

    @discardableResult
    private func check(_ status: Int32) throws -> Int32 {
        guard status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE else { throw failure(status) }
        return status
    }

    private func failure(_ status: Int32) -> StoreError {
        var reason: String = String(cString: sqlite3_errmsg(handle))
        if status == SQLITE_IOERR || status == SQLITE_CANTOPEN, sqlite3_system_errno(handle) != 0 {
            reason += " (\(String(cString: strerror(sqlite3_system_errno(handle)))))"
        }
        return StoreError(path: path, reason: reason, isBusy: status == SQLITE_BUSY)
    }
}
