import CoKitLinux
import Foundation
import TestSupport
import Testing

@Suite struct HTTPClientTests {
    @Test(arguments: [200, 401, 404, 500]) func anyStatusIsAResponse(status: Int) async throws {
        try await withServer { request in
            try request.reply(status, ["WWW-Authenticate: Basic", "X-Twice: a", "x-twice:  b "], text: "héllo")
        } body: { server, client throws in
            let response = try client.co_get(server.url("/a?b=c")).await()
            #expect(response.status == status && response.isSuccess == (status == 200))
            #expect(response.text == "héllo" && response.url == server.url("/a?b=c") && response.version == "HTTP/1.1")
            #expect(response.headers["X-TWICE"] == "a, b" && response.headers.values(for: "x-twice") == ["a", "b"])
            #expect(server.requests.value.map(\.target) == ["/a?b=c"])
        }
    }

    @Test(arguments: ["GET", "POST", "PUT", "DELETE", "PROPFIND"]) func sendsMethodHeadersAndBody(method: String)
        async throws
    {
        try await withServer { request in
            try request.reply(body: request.body)
        } body: { server, client throws in
            let body = patternedData(count: 1_500_000)
            let headers: HTTPHeaders = ["X-Mine": "1", "X-Empty": "", "Content-Length": "3"]
            let request = HTTPRequest(server.url(), method: method, headers: headers, body: body)
            #expect(try client.co_send(request).await().body == body)
            let seen = server.requests.value[0]
            #expect(seen.method == method && seen.headers["X-Mine"] == "1" && seen.headers["X-Empty"] == "")
            #expect(seen.headers["User-Agent"] == "CoKit")
            #expect(seen.headers["Content-Type"] == nil && seen.headers["Expect"] == nil)
        }
    }

    @Test func requestsWithoutABodyShareOneConnection() async throws {
        try await withServer { request in
            try request.reply(text: "body")
        } body: { server, client throws in
            let texts = try ["HEAD", "POST", "GET"].map {
                try client.co_send(HTTPRequest(server.url(), method: $0)).await().text
            }
            #expect(texts == ["", "body", "body"])
            #expect(server.requests.value.map { $0.headers["Content-Length"] } == [nil, "0", nil])
            #expect(server.connections.value == 1)
        }
    }

    @Test func readsInterimResponsesFoldsChunksAndTrailers() async throws {
        try await withServer { request in
            try request.sendHead(103, ["Link: </early>"])
            try request.connection.write(Data("HTTP/1.1 200\r\nX-Latin: caf".utf8) + [0xE9])
            try request.connection.write("\r\nX-Fold: a\r\n\tb\r\nETag: real\r\nTransfer-Encoding: chunked\r\n\r\n")
            try request.connection.write("2\r\nab\r\n1\r\nc\r\n0\r\nETag: trailer\r\n\r\n")
        } body: { server, client throws in
            let response = try client.co_get(server.url()).await()
            #expect(response.status == 200 && response.text == "abc")
            #expect(
                response.headers == [
                    "x-latin": "café", "X-Fold": "a b", "ETag": "real", "Transfer-Encoding": "chunked",
                ])
        }
    }

    @Test(arguments: [[0xE9], [0xC3, 0xA9], [0xC2, 0xA0], [0xEF, 0x9E, 0x80], Array(0x80...0xFF)] as [[UInt8]])
    func headerValuesGoBackByteForByte(value: [UInt8]) async throws {
        try await withServer { request in
            try request.connection.write(Array("HTTP/1.1 204\r\nETag: ".utf8) + value + "\r\nX-Token: ".utf8 + value)
            try request.connection.write("\r\n\r\n")
        } body: { server, client throws in
            let first = try client.co_get(server.url()).await().headers
            // By way of UTF-8, as in a database.
            var headers: HTTPHeaders = ["If-None-Match": String(decoding: first["ETag"]!.utf8, as: UTF8.self)]
            headers.add("X-Token", bytes: first.bytes(for: "X-Token")[0])
            _ = try client.co_get(server.url(), headers: headers).await()
            let seen = server.requests.value[1].headers
            #expect(seen.bytes(for: "If-None-Match") == [value] && seen.bytes(for: "X-Token") == [value])
        }
    }

    @Test func sizeCapCountsDecompressedBytes() async throws {
        let packed = try await gzipped(Data(count: 1 << 20))
        try await withServer { request in
            try request.reply(200, ["Content-Encoding: gzip"], body: packed)
        } body: { server, client throws in
            let fits = try client.co_send(HTTPRequest(server.url(), maximumSize: 1 << 20)).await()
            #expect(fits.body == Data(count: 1 << 20))
            #expect(server.requests.value[0].headers["Accept-Encoding"]?.contains("gzip") == true)
            let error = try failure(of: client.co_send(HTTPRequest(server.url(), maximumSize: 1 << 20 - 1)))
            #expect(error.kind == .tooLarge && error.reason.contains("1048575"))
        }
    }

    @Test(arguments: ["/body", "/headers"]) func endlessResponseIsCutOff(path: String) async throws {
        try await withServer { request in
            if request.target == "/body" { try request.sendEndlessBody() }
            try request.connection.write("HTTP/1.1 200 OK\r\n")
            while true { try request.connection.write("X: \(String(repeating: "y", count: 1000))\r\n") }
        } body: { server, client throws in
            #expect(try failure(of: client.co_send(HTTPRequest(server.url(path), maximumSize: 1000))).kind == .tooLarge)
        }
    }

    @Test(arguments: ["/silent", "/drip", "/redirects"]) func deadlineCoversTheWholeRequest(path: String) async throws {
        try await withServer { request in
            if request.target == "/silent" { return request.waitForHangUp() }
            if request.target == "/drip" { try request.sendHead(200, []) }
            while true {
                try co_delay(.milliseconds(10))
                if request.target == "/redirects" { return try request.reply(302, ["Location: /redirects"]) }
                try request.connection.write("x")
            }
        } body: { server, client throws in
            let request = HTTPRequest(server.url(path), timeout: .milliseconds(100), maximumRedirects: .max)
            let error = try failure(of: client.co_send(request))
            #expect(error.kind == .timedOut)
            #expect(error.description.hasPrefix("\(server.url(path)): timed out after 0.1 seconds"))
        }
    }

    @Test(arguments: [
        "", "not HTTP\r\n\r\n", "HTTP/1.1 200 OK\r\nX: y\r\n", "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf",
        "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nab\r\n",
        "HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nContent-Length: 8\r\n\r\nnot gzip",
        "HTTP/1.1 103 Early Hints\r\n\r\n",
    ])
    func brokenResponseIsAnError(bytes: String) async throws {
        try await withServer { request in
            try request.connection.write(bytes)
            request.connection.close()
        } body: { server, client throws in
            #expect(try failure(of: client.co_get(server.url())).kind == .transferFailed)
        }
    }

    @Test func errorNamesTheURLAndTheCauseButNoPassword() async throws {
        try await inCoroutine {
            let address = try unusedAddress()
            let refused = try failure(of: HTTPClient.shared.co_get(URL(string: "http://me:secret@\(address)/x")!))
            #expect(refused.kind == .cannotConnect)
            #expect(refused.localizedDescription.hasPrefix("http://me:***@\(address)/x: Failed to connect"))
            let unknown = try failure(of: HTTPClient.shared.co_get(URL(string: "http://\(unresolvableHost)/")!))
            #expect(unknown.kind == .hostNotFound)
        }
    }

    @Test func invalidRequestIsNeverSent() async throws {
        try await withServer { request in
            try request.reply()
        } body: { server, client throws in
            let url = server.url()
            for request in [
                HTTPRequest(url, headers: ["X": "a\r\nY: b"]), HTTPRequest(url, headers: ["X": "a\0b"]),
                HTTPRequest(url, headers: ["X: a": "b"]), HTTPRequest(url, method: "GET / HTTP/1.1\r\n"),
                HTTPRequest(url, method: ""), HTTPRequest(url, method: "HEAD", body: Data([1])),
                HTTPRequest(URL(fileURLWithPath: #filePath)), HTTPRequest(URL(string: "ftp://\(server.address)/")!),
                HTTPRequest(URL(string: "http:///")!), HTTPRequest(URL(string: "relative")!),
            ] {
                #expect(try failure(of: client.co_send(request)).kind == .invalidRequest)
            }
            #expect(server.connections.value == 0)
        }
    }

    @Test func cancellingHangsUp() async throws {
        let (arrived, hungUp) = (Promise<Void>(), Promise<Void>())
        try await withServer { request in
            arrived.fulfill(())
            request.waitForHangUp()
            hungUp.fulfill(())
        } body: { server, client throws in
            let response = client.co_send(HTTPRequest(server.url(), timeout: nil))
            try arrived.await()
            response.cancel()
            #expect(throws: CancellationError.self) { try response.await() }
            try hungUp.await()
            withExtendedLifetime(client) {}
        }
    }

    @Test func releasedClientFinishesItsRequestAndThenClosesItsConnection() async throws {
        let hungUp = Promise<Void>()
        try await withServer { request in
            try request.reply(text: "done")
            request.waitForHangUp()
            hungUp.fulfill(())
        } body: { server, _ throws in
            #expect(try HTTPClient().co_get(server.url()).await().text == "done")
            try hungUp.await()
        }
    }

    @Test func transfersRunSideBySide() async throws {
        let (arrivals, allArrived) = (Locked(0), Promise<Void>())
        try await withServer { request in
            if arrivals.add(1) == 100 { allArrived.fulfill(()) }
            try allArrived.await()
            try request.reply(text: request.target)
        } body: { server, client throws in
            let paths = (0..<100).map { "/\($0)" }
            for _ in 1...2 {
                #expect(try Promise.all(paths.map { client.co_get(server.url($0)) }).await().map(\.text) == paths)
            }
            #expect(server.connections.value == 100)
        }
    }

    @Test(arguments: [false, true]) func requestsComeAndGoOnEveryThreadWithoutHoldingEachOtherUp(isRestless: Bool)
        async throws
    {
        try await withServer { request in
            if request.target == "/hang" { return request.waitForHangUp() }
            try request.reply(body: patternedData(count: Int(request.target.dropFirst())!))
        } body: { server, client throws in
            let pool = isRestless ? CoPool.restless(threads: 3) : CoPool.balanced(threads: 3)
            _ = try (0..<12).co_map(on: pool) { worker in
                for round in 0..<25 {
                    // It may be the one that waits for everyone's sockets when it is cancelled.
                    let stuck = client.co_get(server.url("/hang"))
                    let size = round == worker ? 600_000 : worker * 100 + round
                    let response = client.co_get(server.url("/\(size)"))
                    if round.isMultiple(of: 2) { try co_pause() } else { _ = try response.await() }
                    stuck.cancel()
                    #expect(try response.await().body == patternedData(count: size))
                }
            }
        }
    }

    @Test func requestGoesOnWhileItsCallersThreadIsBlocked() async throws {
        try await withServer { request in
            try request.reply(text: "done")
        } body: { server, client throws in
            for pool in [CoPool(threads: 1), CoPool.balanced(threads: 1)] {
                let text = co_async(on: pool) {
                    let (response, finished) = (client.co_get(server.url()), DispatchSemaphore(value: 0))
                    response.whenComplete { finished.signal() }
                    finished.wait()
                    return try response.await().text
                }
                #expect(try text.await() == "done")
            }
            #expect(server.connections.value == 1)
        }
    }

    @Test func servesAsyncCode() async throws {
        try await withServer { request in
            try request.reply(text: "async")
        } body: { server, client throws in
            #expect(try co_task { try await client.co_get(server.url()).value.text }.await() == "async")
        }
    }

    @Test func simulationWaitsForARealRequest() async throws {
        try await withServer { request in
            try request.reply(text: "real")
        } body: { server, client throws in
            let simulation = co_blocking {
                try co_simulate { try co_timeout(.nanoseconds(1)) { try client.co_get(server.url()).await().text } }
            }
            #expect(try simulation.await() == "real")
        }
    }

    @Test func usesTheGivenProxy() async throws {
        try await withServer { request in
            try request.reply(text: request.target)
        } body: { proxy, _ throws in
            let url = URL(string: "http://\(try unusedAddress())/page")!
            #expect(try HTTPClient(proxy: proxy.url()).co_get(url).await().text == url.absoluteString)
        }
    }

    @Test func obeysProxyVariables() async {
        await #expect(processExitsWith: .success) {
            try await withServer { request in
                try request.reply(text: request.target)
            } body: { server, client throws in
                setenv("http_proxy", server.url().absoluteString, 1)
                setenv("no_proxy", "127.0.0.1", 1)
                let url = URL(string: "http://\(try unusedAddress())/page")!
                try #require(client.co_get(url).await().text == url.absoluteString)
                try #require(client.co_get(server.url("/direct")).await().text == "/direct")
            }
        }
    }

    /// In a process of its own, so that other tests do not disturb the count of descriptors.
    @Test func racingCancelsLeakNothing() async {
        await #expect(processExitsWith: .success) {
            try await withServer { request in
                if request.target == "/hang" { return request.waitForHangUp() }
                if request.target == "/redirect" { return try request.reply(302, ["Location: /ok"]) }
                try request.reply(body: Data(count: 20_000))
            } body: { server, warmClient in
                _ = try warmClient.co_get(server.url()).await()
                try waitForDispatchToOpenItsDescriptors()
                let before = try openDescriptors()
                let (completed, cancelled) = try raceCancels(server)
                try #require(completed + cancelled == 1500 && completed > 0 && cancelled >= 500)
                try poll { try openDescriptors() <= before }
                withExtendedLifetime(warmClient) {}
            }
        }
    }
}

private func raceCancels(_ server: TestServer) throws -> (completed: Int, cancelled: Int) {
    let client = HTTPClient()
    let outcomes = try (0..<1500).co_map(limit: 50) { index -> Bool in
        var random = SeededGenerator(seed: UInt64(index))
        // Every fifth goes by name, so that cancels also meet libcurl's resolver.
        let host = index % 5 == 0 ? "localhost" : "127.0.0.1"
        let path = ["/ok", "/redirect", "/hang"][index % 3]
        let response = client.co_get(URL(string: "http://\(host):\(server.address.port)\(path)")!)
        if index % 30 != 0 {
            let delay = DispatchTimeInterval.microseconds(Int.random(in: 0..<20_000, using: &random))
            DispatchQueue.global().asyncAfter(deadline: .now() + delay) { response.cancel() }
        }
        do {
            try #require(response.await().body.count == 20_000)
            return true
        } catch is CancellationError {
            return false
        }
    }
    return (outcomes.count { $0 }, outcomes.count { !$0 })
}
