import CoKitLinux
import CoTesting
import FeedKit
import Foundation
import TestSupport
import Testing

/// The whole fetch loop, with the real client, parser and database, under many schedules on the in-memory network.
@Suite struct FeedExploredRoundTests {
    /// The first three lead to one feed, so their merges race with each other and with its own fetch.
    private static let healthy = [
        "http://a.test/moved", "http://b.test/site", "http://b.test/feed", "http://a.test/feed", "http://a.test/busy",
    ]
    private static let settled = ["http://a.test/busy 2", "http://a.test/feed 2", "http://b.test/feed 2"]

    @Test func eachFeedIsReportedOnceAndWhatResetsCostTheNextRoundBrings() async throws {
        let sick = ["http://a.test/gone", "http://b.test/silent"]
        try await explore(subscribedTo: Self.healthy + sick) { store in
            try CoNetwork.allowResets(upTo: 2)
            let reports = Locked<[(url: String, added: Int)]>([])
            try Self.fetchAll(in: store) { reports.append(($0.url, $1.added)) }
            #expect(reports.value.map(\.url).sorted() == (Self.healthy + sick).sorted())
            #expect(try reports.value.reduce(0) { $0 + $1.added } == store.ask { try $0.itemIDs().count })

            try CoNetwork.allowResets(upTo: 0)
            try Self.fetchAll(in: store)
            #expect(try Self.contents(of: store) == (Self.settled + sick.map { $0 + " 0" }).sorted())
            let failing = try store.ask { try $0.subscriptions() }.filter { $0.setback != nil }
            #expect(failing.map(\.url) == sick)
            #expect(failing.map(\.setback?.isGone) == [true, false])
        }
    }

    @Test(arguments: [1, 3])
    func interruptBlamesNoFeedAndLosesNothing(afterReports count: Int) async throws {
        try await explore(subscribedTo: Self.healthy) { store in
            let reported = Chan<Void>(.unbounded)
            let round = co_async { try Self.fetchAll(in: store) { _, _ in reported.trySend(()) } }
            for _ in 0..<count { try reported.receive() }
            round.cancel()
            _ = try? co_await(round)
            #expect(try store.ask { try $0.subscriptions() }.compactMap(\.setback) == [])

            // An ETag that was stored without its items would get a 304 here.
            try Self.fetchAll(in: store)
            #expect(try Self.contents(of: store) == Self.settled)
        }
    }

    private func explore(subscribedTo urls: [String], _ body: @escaping @Sendable (Store) throws -> Void) async throws {
        let run: @Sendable () throws -> Void = {
            let folder = try TemporaryFolder()
            defer { folder.remove() }
            try CoNetwork.setLatency(.zero ... .milliseconds(2))
            let servers = try ["a.test", "b.test"].map(Self.serve)
            defer { for server in servers { server.cancel() } }
            try Store.open(folder.file("db").path) { store in
                try store.ask { try $0.subscribe(to: urls.map(Subscription.init(url:))) }
                try body(store)
            }
        }
        try await withAsyncWatchdog { try await co_blocking { try co_explore(runs: 25, run) }.value }
    }

    private static func fetchAll(
        in store: Store, report: @escaping @Sendable (Subscription, Round.Outcome) -> Void = { _, _ in }
    ) throws {
        let fetcher = Fetcher(store: store, downloader: Downloader(timeout: .seconds(20), maximumSize: 1 << 20))
        try Round(fetcher: fetcher, concurrency: Concurrency(jobs: 4, perHost: 2), isByName: false)
            .run(store.ask { try $0.subscriptions() }, report: report)
    }

    /// Each subscription's URL and number of items.
    private static func contents(of store: Store) throws -> [String] {
        try store.ask { database in
            let counts = try database.itemCounts()
            return try database.subscriptions().map { "\($0.url) \(counts[$0.id]?.all ?? 0)" }.sorted()
        }
    }

    private static func serve(_ host: String) throws -> Coroutine {
        let listener = try TCPListener(host: host, port: 80)
        let hasBeenBusy = Locked(false)
        return co_launch {
            while true {
                let connection = try listener.accept()
                co_launch {
                    var head = ""
                    while let line = try? connection.reader.line() {
                        head += line + "\n"
                        guard line.isEmpty else { continue }
                        try? connection.write(answer(to: head, hasBeenBusy: hasBeenBusy))
                        head = ""
                    }
                }
            }
        }
    }

    private static func answer(to head: String, hasBeenBusy: Locked<Bool>) -> String {
        func reply(_ status: Int, _ header: String, _ body: String = "") -> String {
            "HTTP/1.1 \(status) X\r\n\(header)\r\nContent-Length: \(body.utf8.count)\r\n\r\n\(body)"
        }
        switch head.split(separator: " ")[1] {
        case "/silent": return ""
        case "/gone": return reply(410, "Server: a")
        case "/moved": return reply(301, "Location: http://b.test/feed")
        case "/site": return reply(200, "Server: b", "<html><link rel=alternate type=application/rss+xml href=feed>")
        case "/busy" where !hasBeenBusy.value:
            hasBeenBusy.withLock { $0 = true }
            return reply(429, "Retry-After: 5")
        case _ where head.contains("If-None-Match: 1"): return reply(304, "ETag: 1")
        default: return reply(200, "ETag: 1", rss("<guid>1</guid>", "<guid>2</guid>"))
        }
    }
}

extension Round.Outcome {
    fileprivate var added: Int { if case .saved(let saved) = self { saved.added } else { 0 } }
}
