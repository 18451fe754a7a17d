import CSQLite
import CoKitLinux
import Glibc

/// An SQLite connection that prepares each statement once. SQL is a `StaticString`, so values can only be bound.
final class Connection {
    /// A write takes milliseconds, so a lock held for this long belongs to a process that is stuck.
    private static let patience: Duration = .seconds(30)
    private static let retryInterval: Duration = .milliseconds(5)
    private static let configuration: Void = cokit_sqlite_stop_counting_memory()

    let path: String
    private var handle: OpaquePointer?
    private var statements: [UnsafePointer<UInt8>: OpaquePointer] = [:]

    /// `options` are the parameters of SQLite's `file:` URIs, such as `mode=ro`.
    init(path: String, options: String) throws {
        Self.configuration
        self.path = path
        // Without the dot, SQLite would give the name `:memory:` a meaning of its own.
        let name: String = (path.hasPrefix("/") ? "//" : "./") + path.replacing("%", with: "%25")
        let uri: String = "file:" + name.replacing("?", with: "%3F").replacing("#", with: "%23") + "?" + options
        let flags: Int32 = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX
        try check(sqlite3_open_v2(uri, &handle, flags, nil))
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
        defer { sqlite3_reset(statement) }
        try binding(values.span, from: 0, to: statement) {
            // Locks are taken at the first step, so only that one can find the database busy.
            var status: Int32 = try retryingWhileBusy { try check(sqlite3_step(statement)) }
            while status == SQLITE_ROW, try visit(Row(statement: statement)) {
                status = try check(sqlite3_step(statement))
            }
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

    /// SQLite reads each text where it is, so `body` runs inside the calls that hold the texts in place.
    /// The pointers dangle afterwards, but every use of a statement binds all of its values anew.
    private func binding(
        _ values: Span<SQLValue>, from first: Int, to statement: OpaquePointer, _ body: () throws -> Void
    ) throws {
        for index: Int in first..<values.count {
            let place: Int32 = Int32(index + 1)
            switch values[index] {
            case .integer(nil), .text(nil): try check(sqlite3_bind_null(statement, place))
            case .integer(let number?): try check(sqlite3_bind_int64(statement, place, Int64(number)))
            case .text(let text?):
                let length: UInt64 = UInt64(text.utf8.count)
                return try text.withCString { (start: UnsafePointer<CChar>) in
                    try check(sqlite3_bind_text64(statement, place, start, length, nil, UInt8(SQLITE_UTF8)))
                    try binding(values, from: index + 1, to: statement, body)
                }
            }
        }
        try body()
    }

    private func prepared(_ sql: StaticString) throws -> OpaquePointer {
        if let statement: OpaquePointer = statements[sql.utf8Start] { return statement }
        var statement: OpaquePointer?
        try retryingWhileBusy { _ = try check(sqlite3_prepare_v2(handle, sql.description, -1, &statement, nil)) }
        statements[sql.utf8Start] = statement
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
