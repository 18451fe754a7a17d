import FeedKit
import Foundation
import TestSupport
import Testing

@Suite(.serialized) struct FeedDatabaseFileTests {
    let program: Program
    let version1 = fixtures.appending(path: "version-1")
    let version2 = fixtures.appending(path: "version-2")
    let readingCommands = [["items"], ["feeds"], ["export"], ["show", "1"], ["items", "--search", "A PAGE"]]

    init() throws { program = try Program() }

    private func install(_ version: URL) throws {
        try FileManager.default.createDirectory(
            at: program.folder.file("feedfetcher"), withIntermediateDirectories: true)
        try Data(contentsOf: version.appending(path: "feeds.db")).write(to: program.database)
    }

    private func files() throws -> [String] {
        try FileManager.default.subpathsOfDirectory(atPath: program.folder.path).sorted()
    }

    private func everythingRead() async throws -> [String] {
        var outputs: [String] = []
        for command in readingCommands { outputs.append(try await program.run(command).stdout) }
        return outputs
    }

    @Test func missingDatabaseReadsAsEmptyAndIsNotCreated() async throws {
        for (command, output) in [("items", ""), ("items --json", "[\n]\n"), ("feeds", ""), ("feeds --json", "[\n]\n")]
        {
            let outcome = try await program.run(command.components(separatedBy: " "))
            #expect(outcome.stdout == output && outcome.stderr.contains("no database at \(program.database.path)"))
        }
        #expect(try await program.run(["export"]).stdout.contains("<body>\n  </body>"))
        try await program.run(["show", "1"], status: 1)
        #expect(try files() == [])
    }

    @Test func anyFileNameIsTakenAsWritten() async throws {
        let names = [":memory:", "a%20b?mode=ro#é", "file:x"]
        for name in names {
            try await program.run(["--db", name, "add", "http://127.0.0.1/"])
            #expect(try await program.run(["--db", name, "feeds"]).stdout.contains("http://127.0.0.1/"))
        }
        #expect(try files() == names)
    }

    @Test(arguments: [1, 2]) func olderVersionIsReadAsItIsAndMigratedWhole(number: Int) async throws {
        let version = number == 1 ? version1 : version2
        try install(version)
        let before = try await everythingRead()
        #expect(before[0].count { $0 == "\n" } == 4 && before[1].contains("error: HTTP 4"))
        #expect(before[2].contains(#"text="Garden""#) && before[3].hasSuffix("The whole page.\n"))
        #expect(before[4].count { $0 == "\n" } == 1)
        #expect(try Data(contentsOf: program.database) == Data(contentsOf: version.appending(path: "feeds.db")))
        #expect(try files() == ["feedfetcher", "feedfetcher/feeds.db"])

        let queries = [
            "SELECT id, url, title, link, icon, folder, etag, last_modified, last_success, last_error FROM feeds",
            """
            SELECT id, feed, read, iif(published > 4e9, 0, date), guid, title, link, published, author, categories,
                enclosure_url, enclosure_type, enclosure_length, content FROM items
            """, "SELECT * FROM pages", "SELECT * FROM sqlite_sequence",
        ]
        var rows: [String] = []
        for query in queries { rows.append(try await program.sql(query)) }
        try await program.run(["mark-read", "2"])
        #expect(try await program.sql("PRAGMA user_version") == "[(3,)]")
        #expect(try await program.sql("SELECT id FROM items WHERE date > 4e9") == "[]")
        for (query, expected) in zip(queries, rows) { #expect(try await program.sql(query) == expected) }
        let after = try await everythingRead()
        #expect(after.dropFirst() == before.dropFirst())
        #expect(Set(after[0].split(separator: "\n")) == Set(before[0].split(separator: "\n")))
    }

    @Test func whatVersion2StoredOrPrunedDoesNotComeAgain() throws {
        try install(version2)
        let database = try Database(path: program.database.path)
        var file = try document(at: version2.appending(path: "feed.xml"))
        file.url = try database.subscriptions()[0].url
        let feed = try PackedFeed(FeedParser.parse(file))
        for _ in 0..<2 { #expect(try database.save(feed, as: 1, validators: Validators()).added == 0) }
        #expect(try database.items([4]).map(\.entry.title) == ["Misread"])
        #expect(try database.save(feed, as: 2, validators: Validators()).title == "Mine")
    }

    @Test(arguments: [false, true]) func itemsThatVersion1MisreadAreCorrectedInPlace(pruning: Bool) throws {
        try install(version1)
        let database = try Database(path: program.database.path)
        if pruning { #expect(try database.prune(before: #require(Timestamp(parsing: "2025"))) == 1) }
        var file = try document(at: version1.appending(path: "feed.xml"))
        file.url = try database.subscriptions()[0].url
        for _ in 0..<2 {
            #expect(
                try database.save(PackedFeed(FeedParser.parse(file)), as: 1, validators: Validators())
                    .added == 0)
        }
        let items = try database.items([2, 3])
        #expect(items.last?.entry.title == "On film")
        #expect(
            items.dropLast().map { "\($0.entry.published!) \($0.isRead)" }
                == (pruning ? [] : ["2024-11-05T08:00:00Z true"]))
    }

    /// With a log, the last change is only there, as after a kill or in a copy made during a fetch.
    @Test(arguments: ["", "-wal", "-wal -shm"], ["555", "777"])
    func readOnlyDatabaseIsReadAndNothingIsLeft(sideFiles: String, folderMode: String) async throws {
        try install(version1)
        let script = """
            import os, shutil, sqlite3, subprocess, sys
            source = sqlite3.connect("feedfetcher/feeds.db", isolation_level=None)
            source.execute("UPDATE feeds SET title = 'Latest'")
            if not sys.argv[2]: source.close()
            os.mkdir("copy")
            for suffix in ["", *sys.argv[2].split()]:
                os.chmod(shutil.copy("feedfetcher/feeds.db" + suffix, "copy"), 0o444)
            os.chmod("copy", int(sys.argv[3], 8))
            before = os.listdir("copy")
            # Without its capabilities, root too must heed the modes.
            plain = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"] if os.getuid() == 0 else []
            statuses = [subprocess.call([*plain, sys.argv[1], "--db", "copy/feeds.db", *words])
                        for words in (["feeds"], ["mark-read", "1"])[:2 - int(sys.argv[3] == "777")]]
            print(statuses, os.listdir("copy") == before)
            os.chmod("copy", 0o700)
            """
        let outcome = try await program.run(through: "python3", script, [sideFiles, folderMode])
        #expect(outcome.stdout.contains("Latest"), "\(outcome.stderr)")
        #expect(outcome.stdout.hasSuffix(folderMode == "555" ? "[0, 1] True\n" : "[0] True\n"), "\(outcome.stderr)")
    }
}
