import Foundation

/// The tables, and the way from any earlier version of them to this one.
package enum Schema {
    /// "CoFF", in SQLite's application id.
    private static let applicationID: Int = 0x436F_4646

    /// Script N turns version N into version N + 1. Add to the end, and never change one that has been released.
    /// The commands that only read do not migrate, so their queries must work on every version.
    package static let migrations: [String] = [
        """
        CREATE TABLE feeds (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            url TEXT NOT NULL UNIQUE,
            title TEXT, link TEXT, icon TEXT, folder TEXT,
            etag TEXT, last_modified TEXT,
            last_success INTEGER, last_error TEXT
        );
        CREATE TABLE items (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            feed INTEGER NOT NULL REFERENCES feeds ON DELETE CASCADE,
            key TEXT NOT NULL,
            read INTEGER NOT NULL DEFAULT 0,
            date INTEGER NOT NULL,
            guid TEXT, title TEXT, link TEXT, published INTEGER, author TEXT, categories TEXT,
            enclosure_url TEXT, enclosure_type TEXT, enclosure_length INTEGER,
            content TEXT
        );
        CREATE INDEX items_by_key ON items (feed, key);
        CREATE INDEX items_by_date ON items (feed, read, date);
        CREATE TABLE pages (
            item INTEGER PRIMARY KEY REFERENCES items ON DELETE CASCADE,
            link TEXT NOT NULL,
            html TEXT
        );
        """,
        """
        ALTER TABLE feeds ADD failures INTEGER NOT NULL DEFAULT 0;
        ALTER TABLE feeds ADD retry_at INTEGER;
        ALTER TABLE feeds ADD gone INTEGER NOT NULL DEFAULT 0;
        ALTER TABLE feeds ADD old_keys INTEGER NOT NULL DEFAULT 0;
        UPDATE feeds SET old_keys = 1;
        CREATE TABLE failed_pages (
            item INTEGER PRIMARY KEY REFERENCES items ON DELETE CASCADE,
            link TEXT NOT NULL,
            error TEXT NOT NULL, failures INTEGER NOT NULL, retry_at INTEGER, gone INTEGER NOT NULL
        );
        CREATE TABLE pruned (
            feed INTEGER NOT NULL REFERENCES feeds ON DELETE CASCADE,
            key TEXT NOT NULL,
            title TEXT, link TEXT, published INTEGER, content TEXT
        );
        CREATE INDEX pruned_by_key ON pruned (feed, key);
        """,
        """
        ALTER TABLE feeds DROP old_keys;
        ALTER TABLE feeds ADD last_download INTEGER;
        ALTER TABLE feeds ADD given_title TEXT;
        ALTER TABLE feeds ADD moving_to TEXT;
        ALTER TABLE feeds ADD moving_since INTEGER;
        UPDATE feeds SET given_title = title WHERE last_success IS NULL;

        DROP INDEX items_by_key;
        ALTER TABLE items DROP key;
        ALTER TABLE items ADD unconfirmed INTEGER NOT NULL DEFAULT 0;
        UPDATE items SET date = strftime('%s') WHERE date > CAST(strftime('%s') AS INTEGER);

        -- A key was 'id' and the guid, 'content' and the enclosure and the text, or 'head' and more, a line for each.
        ALTER TABLE pruned ADD guid TEXT;
        ALTER TABLE pruned ADD enclosure TEXT;
        ALTER TABLE pruned ADD unconfirmed INTEGER NOT NULL DEFAULT 0;
        UPDATE pruned SET guid = digest(substr(key, 4)) WHERE key LIKE 'id%';
        UPDATE pruned SET enclosure = digest(nullif(substr(key, 9, instr(substr(key, 9), char(10)) - 1), ''))
            WHERE key LIKE 'content%';
        DROP INDEX pruned_by_key;
        ALTER TABLE pruned DROP key;
        CREATE INDEX pruned_by_feed ON pruned (feed);

        CREATE TABLE search_texts (item INTEGER PRIMARY KEY REFERENCES items ON DELETE CASCADE, text TEXT NOT NULL);
        INSERT INTO search_texts SELECT id, search_text(title, author, categories, content) FROM items;
        CREATE VIRTUAL TABLE search_index USING fts5 (
            text, content = search_texts, content_rowid = item, tokenize = 'trigram case_sensitive 1',
            detail = none, columnsize = 0
        );
        CREATE TABLE search_progress (last_item INTEGER NOT NULL);
        INSERT INTO search_progress VALUES (0);
        CREATE TRIGGER search_delete AFTER DELETE ON search_texts
        WHEN old.item <= (SELECT last_item FROM search_progress) BEGIN
            INSERT INTO search_index (search_index, rowid, text) VALUES ('delete', old.item, old.text);
        END;
        CREATE TRIGGER search_update AFTER UPDATE ON search_texts
        WHEN old.item <= (SELECT last_item FROM search_progress) AND new.text != old.text BEGIN
            INSERT INTO search_index (search_index, rowid, text) VALUES ('delete', old.item, old.text);
            INSERT INTO search_index (rowid, text) VALUES (new.item, new.text);
        END;
        """,
    ]

    /// Looks at the file's header by itself, because SQLite may write to a database merely by opening it.
    static func refuseForeignFile(at path: String, latest: Int) throws {
        guard let file: FileHandle = FileHandle(forReadingAtPath: path),
            let header: Data = try? file.read(upToCount: 100), !header.isEmpty
        else { return }
        guard header.count == 100, header.starts(with: "SQLite format 3\0".utf8) else { throw foreign(path) }
        func field(at offset: Int) -> Int { header[offset..<offset + 4].reduce(0) { $0 << 8 | Int($1) } }
        try check(owner: field(at: 68), version: field(at: 60), latest: latest, path: path)
    }

    static func migrate(_ connection: Connection, with migrations: [String]) throws {
        guard try version(of: connection, latest: migrations.count) < migrations.count else { return }
        try connection.transaction {
            // Another run may have done it while this one waited for the lock.
            for script: String in migrations[try version(of: connection, latest: migrations.count)...] {
                try connection.execute(script)
            }
            try connection.execute(
                "PRAGMA application_id = \(applicationID); PRAGMA user_version = \(migrations.count)")
        }
    }

    static func version(of connection: Connection, latest: Int) throws -> Int {
        let (owner, version): (Int, Int) = try connection.query(
            "SELECT application_id, user_version FROM pragma_application_id, pragma_user_version"
        ) { ($0.number(0), $0.number(1)) }[0]
        if (owner, version) != (0, 0) {
            try check(owner: owner, version: version, latest: latest, path: connection.path)
        }
        return version
    }

    private static func check(owner: Int, version: Int, latest: Int, path: String) throws {
        guard owner == applicationID, version > 0 else { throw foreign(path) }
        guard version <= latest else {
            throw StoreError(
                path: path,
                reason: "its schema version \(version) is newer than this feedfetcher's \(latest); upgrade feedfetcher")
        }
    }

    private static func foreign(_ path: String) -> StoreError {
        StoreError(path: path, reason: "this file is not a feedfetcher database, and was left as it is")
    }
}
