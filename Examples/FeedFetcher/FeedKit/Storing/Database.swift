import Foundation

/// The subscriptions and their items. It belongs to the ``Store`` actor, which alone calls it.
package struct Database {
    let connection: Connection
    /// False for the empty one that stands in for a file that is not there.
    private(set) var exists: Bool = true

    /// Opens a database for changing it, which first creates or migrates it.
    package init(path: String, migrations: [String] = Schema.migrations) throws {
        try Schema.refuseForeignFile(at: path, latest: migrations.count)
        // If this fails, so does opening, with a better message. The mode is the one that XDG asks for.
        try? FileManager.default.createDirectory(
            at: URL(filePath: path).deletingLastPathComponent(), withIntermediateDirectories: true,
            attributes: [.posixPermissions: 0o700])
        connection = try Connection(path: path, options: "mode=rwc")
        // This counts only for a new file. Measured: smaller pages take more system calls for each feed, and larger
        // ones more bytes for each commit.
        try connection.execute("PRAGMA page_size = 16384")
        try Schema.migrate(connection, with: migrations)
        // With a write-ahead log, readers never wait and a commit needs no sync: a power cut may
        // lose the last feeds, each together with its ETag, but cannot damage the file.
        try connection.execute("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON")
        // The log is synced when it has this many pages, so that about 8 MB are at stake whatever their size.
        let pageSize: Int = try connection.query("PRAGMA page_size") { $0.number(0) }[0]
        try connection.execute("PRAGMA wal_autocheckpoint = \((8 << 20) / pageSize)")
    }

    /// Opens a database without creating or migrating anything. A missing one reads as empty.
    package init(reading path: String) throws {
        try Schema.refuseForeignFile(at: path, latest: Schema.migrations.count)
        if access(path, F_OK) == 0 || errno != ENOENT {
            let file: Connection = try Self.connectionThatLeavesNothing(to: path)
            // Version 0 is an empty file, or one that another run is creating just now.
            if try Schema.version(of: file, latest: Schema.migrations.count) > 0 {
                connection = file
                return
            }
        }
        connection = try Connection(path: path, options: "mode=memory")
        exists = false
        try Schema.migrate(connection, with: Schema.migrations)
    }

    /// Even to read, SQLite makes a log and an index of it beside the file, and only a writer removes them again.
    private static func connectionThatLeavesNothing(to path: String) throws -> Connection {
        let file: URL = URL(filePath: path).resolvingSymlinksInPath()
        let options: String
        var setup: String = "PRAGMA query_only = ON"
        if [file, file.deletingLastPathComponent()].allSatisfy({ access($0.path, W_OK) == 0 }) {
            options = "mode=rw"
        } else if access(file.path + "-wal", F_OK) != 0 {
            // With no log, nobody has it open and all of it is in the one file.
            options = "mode=ro&immutable=1"
        } else if access(file.path + "-shm", F_OK) == 0 {
            options = "mode=ro"
        } else {
            // A copy that has the log but not its index. Without locks to share, SQLite builds the index in memory.
            options = "mode=ro&vfs=unix-none"
            setup += "; PRAGMA locking_mode = EXCLUSIVE"
        }
        let connection: Connection = try Connection(path: path, options: options)
        try connection.execute(setup)
        return connection
    }
}
