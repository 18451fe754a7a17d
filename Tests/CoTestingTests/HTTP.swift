import CoKitLinux
import CoTesting
import Foundation
import TestSupport
import Testing

/// Serves until it is cancelled. `answer` is given each request's head, and returns whether to wait for another.
private func serve(
    _ host: String, port: UInt16 = 80, _ answer: @escaping @Sendable ([String], TCPConnection) throws -> Bool
) throws -> Coroutine {
    let listener = try TCPListener(host: host, port: port)
    return co_launch {
        while true {
            let connection = try listener.accept()
            co_launch {
                var head: [String] = []
                while let line = try? connection.reader.line() {
                    head.append(line)
                    guard line.isEmpty else { continue }
                    guard (try? answer(head, connection)) == true else { return }
                    head = []
                }
            }
        }
    }
}

private func ok(_ body: String) -> String { "HTTP/1.1 200 OK\r\nContent-Length: \(body.utf8.count)\r\n\r\n\(body)" }

private func get(_ url: String, with client: HTTPClient = .shared) throws -> String {
    do {
        return String(decoding: try client.co_get(try #require(URL(string: url))).await().body, as: UTF8.self)
    } catch let error as HTTPError {
        return error.kind.description
    }
}

@Suite struct HTTP {
    @Test func requestsMeetListenersByNameAndKeepTheirConnection() async throws {
        try await explore(runs: 40) {
            try CoNetwork.setLatency(.zero ... .milliseconds(30))
            let ports = Locked<Set<UInt16>>([])
            let servers = try [
                serve("old.test") { _, connection in
                    try connection.write(
                        "HTTP/1.1 301 Moved\r\nLocation: https://new.test/b\r\nContent-Length: 0\r\n\r\n")
                    return true
                },
                serve("new.test", port: 443) { head, connection in
                    ports.withLock { _ = $0.insert(connection.remoteAddress.port) }
                    try connection.write(ok(head[...1].joined(separator: ", ")))
                    return true
                },
            ]
            defer { for server in servers { server.cancel() } }
            #expect(try get("http://old.test/a") == "GET /b HTTP/1.1, Host: new.test")
            #expect(try get("https://new.test/c") == "GET /c HTTP/1.1, Host: new.test")
            #expect(ports.value.count == 1)
            #expect(try get("http://new.test/") == "cannotConnect")
        }
    }

    @Test func largeBodiesGoBothWays() async throws {
        let sent = Data(repeating: 7, count: 1 << 20)
        try await explore(runs: 3) {
            let server = try serve("echo.test") {
                let body = try $1.reader.exactly(sent.count)
                try $1.write(Data("HTTP/1.1 200 OK\r\n\r\n".utf8) + body)
                return false
            }
            defer { server.cancel() }
            var request = HTTPRequest(try #require(URL(string: "http://echo.test/")))
            (request.method, request.body) = ("POST", sent)
            let body = try HTTPClient().co_stream(request).await().body
            try co_delay(.seconds(1))
            #expect(try body.exactly(sent.count) == sent && body.read() == nil)
        }
    }

    @Test func partitionEndsInTheRequestsDeadline() async throws {
        try await explore(runs: 5) {
            let start = co_now()
            try CoNetwork.partition("far.test")
            #expect(try get("http://far.test/") == "timedOut")
            #expect(co_now() - start >= .seconds(10))
        }
    }

    @Test func resetIsNotTakenForTheEndOfABody() async throws {
        let results = try await outcomes {
            let server = try serve("flaky.test") {
                try $1.write("HTTP/1.1 200 OK\r\n\r\none")
                try CoNetwork.allowResets(upTo: 1)
                try $1.write(" two")
                return false
            }
            defer { server.cancel() }
            return try get("http://flaky.test/")
        }
        #expect(results == ["one two", "transferFailed"])
    }

    @Test func releasedClientClosesItsConnections() async throws {
        try await explore(runs: 20) {
            let listener = try TCPListener(host: "once.test", port: 80)
            co_launch {
                let connection = try listener.accept()
                while try connection.reader.line() != "" { continue }
                try connection.write(ok("bye"))
                #expect(try connection.read() == nil)
            }
            #expect(try get("http://once.test/", with: HTTPClient()) == "bye")
        }
    }

    @Test func raceBetweenRequestsFromAsyncCodeReplays() async throws {
        let body: @Sendable () async throws -> Void = {
            let order = Locked<[String]>([])
            _ = try serve("race.test") {
                order.append($0[0])
                try $1.write(ok(""))
                return true
            }
            let requests = ["1", "2"].compactMap { URL(string: "http://race.test/\($0)") }
                .map { HTTPClient.shared.co_get($0) }
            for request in requests { _ = try await request.value }
            if order.value != order.value.sorted() { throw Boom() }
        }
        let found = try await counterexample { try await exploreAsync(body) }
        let again = try await counterexample { try await withAsyncWatchdog { try await co_replay(found.seed, body) } }
        #expect(found.error is Boom && found.description.contains("Replay it"), "\(found)")
        #expect(again.description == found.description)
    }

    @Test func realProcessIsWaitedForAndNamed() async throws {
        let found = try await counterexample {
            try await explore {
                _ = try co_timeout(.seconds(1)) { try CoProcess.run(["true"]) }
                throw Boom()
            }
        }
        #expect(found.error is Boom && found.description.contains("a real process was run"))
    }
}
