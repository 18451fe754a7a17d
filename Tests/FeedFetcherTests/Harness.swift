import Foundation
import TestSupport
import Testing

/// The built program, with a scratch folder and a database of its own.
final class Program: Sendable {
    let folder: TemporaryFolder
    let executable: URL
    var database: URL { folder.file("feedfetcher/feeds.db") }
    var environment: [String: String] { ["XDG_DATA_HOME": folder.path, "no_proxy": "*"] }

    init() throws {
        folder = try TemporaryFolder()
        executable = try builtExecutable("feedfetcher")
    }

    deinit { folder.remove() }

    func start(_ arguments: [String]) throws -> ChildProcess {
        try ChildProcess(executable, arguments, environment: environment, directory: folder.url)
    }

    @discardableResult
    func run(_ arguments: [String], status: Int32 = 0, at place: SourceLocation = #_sourceLocation) async throws
        -> ChildProcess.Outcome
    {
        let outcome = try await start(arguments).wait()
        #expect(outcome.status == status, "\(arguments.prefix(4)): \(outcome.stderr)", sourceLocation: place)
        return outcome
    }

    /// Runs a shell or Python script that gets the program and `arguments` as its own.
    func run(through interpreter: String, _ script: String, _ arguments: [String]) async throws -> ChildProcess.Outcome
    {
        try await runProcess(
            installedExecutable(interpreter), ["-c", script, executable.path] + arguments, environment: environment,
            directory: folder.url)
    }

    func items(_ options: String...) async throws -> [ItemJSON] { try await json(["items", "--limit", "0"] + options) }
    func feeds() async throws -> [FeedJSON] { try await json(["feeds"]) }

    private func json<Value: Decodable>(_ arguments: [String]) async throws -> Value {
        try JSONDecoder().decode(Value.self, from: Data(await run(arguments + ["--json"]).stdout.utf8))
    }

    /// Asks SQLite itself, through Python, and returns the rows as Python prints them.
    func sql(_ statement: String) async throws -> String {
        let script =
            "import sqlite3, sys; print(sqlite3.connect(sys.argv[2], isolation_level=None).execute(sys.argv[3]).fetchall(), end='')"
        return try await run(through: "python3", script, [database.path, statement]).stdout
    }
}

struct ItemJSON: Decodable, Equatable {
    var id: Int
    var title: String?
    var link: String?
    var read: Bool
}

struct FeedJSON: Decodable {
    var url: String
    var title: String?
    var folder: [String]
    var items: Int
    var unread: Int
    var last_success: String?
    var last_error: String?
    var failures: Int
    var retry_at: String?
    var gone: Bool
}

/// A loopback server that ends with the test.
final class Server: Sendable {
    struct Stats: Decodable {
        var requests: Int
        var not_modified: Int!
        var peak_concurrent: Int!
        var peak_concurrent_per_host: [String: Int]!
    }

    private let process: ChildProcess
    private let port: String

    init(_ arguments: [String] = [], script: URL = checkoutRoot.appending(path: "Tests/Tools/feed-server")) async throws
    {
        let process = try ChildProcess(installedExecutable("python3"), [script.path] + arguments)
        self.process = process
        try await waitUntil { process.stdout.hasSuffix("\n") }
        port = process.stdout.trimmingCharacters(in: .newlines)
    }

    deinit { process.send(SIGTERM) }

    func url(_ path: String, host: Int = 1) -> String { "http://127.0.0.\(host):\(port)\(path)" }

    func feeds(_ count: Int, hosts: Int = 4) -> [String] {
        (0..<count).map { url("/feed/\($0).xml", host: $0 % hosts + 1) }
    }

    func stats() async throws -> Stats {
        let script =
            "import http.client; c = http.client.HTTPConnection('127.0.0.1', \(port)); c.request('GET', '/stats'); print(c.getresponse().read().decode())"
        return try JSONDecoder().decode(
            Stats.self, from: Data(await runProcess(installedExecutable("python3"), ["-c", script]).stdout.utf8))
    }
}

func waitUntil(_ condition: @escaping @Sendable () -> Bool) async throws {
    try await withAsyncWatchdog {
        while !condition() { try await Task.sleep(for: .milliseconds(5)) }
    }
}
