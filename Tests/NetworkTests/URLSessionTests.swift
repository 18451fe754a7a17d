import CoKitLinux
import Foundation
import FoundationNetworking
import TestSupport
import Testing

@Suite struct URLSessionTests {
    @Test func survivesAChallengeAndATrailer() async throws {
        try await withServer { request in
            try request.sendHead(
                401, ["WWW-Authenticate: Basic", "Content-Type: text/x", "Transfer-Encoding: chunked"])
            try request.connection.write("2\r\nno\r\n0\r\nX-Trailer: 1\r\n\r\n")
        } body: { server, _ throws in
            let (data, response) = try URLSession.shared.co_data(from: server.url()).await()
            let head = try #require(response as? HTTPURLResponse)
            #expect(data == Data("no".utf8) && head.statusCode == 401 && head.url == server.url())
            #expect(head.mimeType == "text/x" && head.allHeaderFields["Content-Type"] as? String == "text/x")
        }
    }

    @Test func usesTheSessionsHeadersAndCookies() async throws {
        try await withServer { request in
            let cookies = ["a=1; Path=/", "b=2; Path=/other", "c=3; Path=/; Secure"].map { "Set-Cookie: \($0)" }
            try request.reply(request.target == "/" ? 307 : 200, ["Location: /next"] + cookies)
        } body: { server, _ throws in
            let configuration = URLSessionConfiguration.ephemeral
            configuration.httpAdditionalHeaders = ["X-Session": "1", "X-Both": "session"]
            var request = URLRequest(url: server.url())
            (request.httpMethod, request.httpBody) = ("POST", Data("form".utf8))
            request.setValue("request", forHTTPHeaderField: "X-Both")
            _ = try URLSession(configuration: configuration).co_data(for: request).await()
            let seen = server.requests.value[1]
            #expect(seen.method == "POST" && seen.text == "form" && seen.headers["Cookie"] == "a=1")
            #expect(seen.headers["X-Session"] == "1" && seen.headers["X-Both"] == "request")
        }
    }

    @Test(arguments: [true, false]) func bothTimeoutsGiveAURLError(forResource: Bool) async throws {
        try await withServer { request in
            request.waitForHangUp()
        } body: { server, _ throws in
            let configuration = URLSessionConfiguration.ephemeral
            configuration.timeoutIntervalForRequest = forResource ? .infinity : 0.1
            configuration.timeoutIntervalForResource = forResource ? 0.1 : .infinity
            let session = URLSession(configuration: configuration)
            let error = try #require(throws: URLError.self) { try session.co_data(from: server.url()).await() }
            #expect(error.code == .timedOut && error.failingURL == server.url())
        }
    }

    @Test func cancellingHangsUp() async throws {
        let (arrived, hungUp) = (Promise<Void>(), Promise<Void>())
        try await withServer { request in
            arrived.fulfill(())
            request.waitForHangUp()
            hungUp.fulfill(())
        } body: { server, _ throws in
            let response = URLSession.shared.co_data(for: URLRequest(url: server.url(), timeoutInterval: .infinity))
            try arrived.await()
            response.cancel()
            try hungUp.await()
        }
    }

    @Test func customProtocolStillAnswers() async throws {
        final class Stub: URLProtocol {
            override class func canInit(with request: URLRequest) -> Bool { true }
            override class func canonicalRequest(for request: URLRequest) -> URLRequest { request }
            override func stopLoading() {}
            override func startLoading() {
                let head = HTTPURLResponse(url: request.url!, statusCode: 200, httpVersion: nil, headerFields: nil)!
                client?.urlProtocol(self, didReceive: head, cacheStoragePolicy: .notAllowed)
                client?.urlProtocol(self, didLoad: Data("stub".utf8))
                client?.urlProtocolDidFinishLoading(self)
            }
        }
        try await inCoroutine {
            let configuration = URLSessionConfiguration.ephemeral
            configuration.protocolClasses = [Stub.self]
            let url = URL(string: "http://\(try unusedAddress())/")!
            #expect(try URLSession(configuration: configuration).co_data(from: url).await().0 == Data("stub".utf8))
        }
    }
}
