import CoKitLinux
import Foundation
import FoundationNetworking
import TestSupport
import Testing

/// The server reads the request for "/drop" on a connection that has been used before, and hangs up without answering.
@Suite struct RepeatedRequestTests {
    enum Body: CaseIterable { case none, small, large, upload }

    private static func request(_ method: String, _ body: Body, to url: URL) -> HTTPRequest {
        var request = HTTPRequest(url, method: method)
        switch body {
        case .none: break
        case .small: request.body = Data("pay".utf8)
        case .large: request.body = patternedData(count: 300_000)
        case .upload: request.upload = .chunks { co_sequence(Data.self) { try $0(Data("pay".utf8)) } }
        }
        return request
    }

    @Test(arguments: ["POST", "PATCH", "LOCK", "CHARGE"], Body.allCases)
    func requestThatIsNotIdempotentIsSentOnce(method: String, body: Body) async throws {
        try await withServer { request in
            request.target == "/drop" ? request.connection.close() : try request.reply()
        } body: { server, client throws in
            _ = try Promise.all((0..<3).map { _ in client.co_get(server.url()) }).await()
            let error = try failure(of: client.co_send(Self.request(method, body, to: server.url("/drop"))))
            #expect(error.kind == .transferFailed && error.reason.contains("may have taken effect"))
            #expect(try client.co_send(Self.request(method, body, to: server.url())).await().isSuccess)
            #expect(server.requests.value.count { $0.target == "/drop" } == 1)
        }
    }

    @Test(arguments: ["GET", "PUT", "DELETE"], Body.allCases)
    func idempotentRequestIsSentAgain(method: String, body: Body) async throws {
        let count = Locked(0)
        try await withServer { request in
            count.add(1) == 2 ? request.connection.close() : try request.reply()
        } body: { server, client throws in
            _ = try client.co_get(server.url()).await()
            #expect(try client.co_send(Self.request(method, body, to: server.url("/drop"))).await().isSuccess)
            let (first, second) = (server.requests.value[1], server.requests.value[2])
            #expect(first.target == second.target && first.body == second.body)
        }
    }

    @Test func postDoesNotSeemUnsentWhenTheServerThenStopsListening() async throws {
        try await inCoroutine {
            let listener = try TCPListener(host: "127.0.0.98", port: 0)
            let (client, url) = (HTTPClient(), URL(string: "http://\(listener.address)/")!)
            co_launch {
                let connection = try listener.accept()
                listener.close()
                while try connection.reader.line() != "" {}
                try connection.write("HTTP/1.1 204 OK\r\n\r\n")
                while try connection.reader.line() != "" {}
                connection.close()
            }
            _ = try client.co_get(url).await()
            #expect(try failure(of: client.co_send(HTTPRequest(url, method: "POST"))).kind == .transferFailed)
        }
    }

    @Test func postUsesANewConnectionAfterTheServerClosedTheIdleOne() async throws {
        try await withServer { request in
            try request.reply()
        } body: { server, client throws in
            _ = try client.co_get(server.url()).await()
            // A close alone would not reach the client while a child that another test is starting holds the socket.
            try server.requests.value[0].connection.closeWrite()
            server.requests.value[0].connection.close()
            #expect(try client.co_send(Self.request("POST", .small, to: server.url())).await().isSuccess)
        }
    }

    private final class Delegate: NSObject, URLSessionDelegate {}

    @Test(arguments: [false, true], [Body.none, .small]) func sessionSendsAPostOnce(hasDelegate: Bool, body: Body)
        async throws
    {
        try await withServer { request in
            request.target == "/drop" ? request.connection.close() : try request.reply()
        } body: { server, _ throws in
            let session = URLSession(
                configuration: .ephemeral, delegate: hasDelegate ? Delegate() : nil, delegateQueue: nil)
            _ = try session.co_data(from: server.url()).await()
            var post = URLRequest(url: server.url("/drop"))
            (post.httpMethod, post.httpBody) = ("POST", Self.request("POST", body, to: server.url()).body)
            #expect(throws: URLError.self) { try session.co_data(for: post).await() }
            #expect(server.requests.value.count { $0.target == "/drop" } == 1)
        }
    }
}
