import Foundation

/// The subscriptions and their items. It belongs to the ``Store`` actor, which alone calls it.
package struct Database {
    let connection: Connection

    package init(path: String, migrations: [String] = Schema.migrations) throws {
        try Schema.refuseForeignFile(at: path, latest: migrations.count)
        // If this fails, so does opening, with a better message. The mode is the one that XDG asks for.
        try? FileManager.default.createDirectory(
            at: URL(filePath: path).deletingLastPathComponent(), withIntermediateDirectories: true,
            attributes: [.posixPermissions: 0o700])
        connection = try Connection(path: path)
        try Schema.migrate(connection, with: migrations)
        // With a write-ahead log, readers never wait and a commit needs no sync: a power cut may
        // lose the last feeds, each together with its ETag, but cannot damage the file.
        try connection.execute("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON")
    }
}
