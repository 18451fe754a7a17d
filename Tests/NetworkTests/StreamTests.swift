import CoKitLinux
import Foundation
import TestSupport
import Testing

/// The most memory that this process has held, in bytes.
private func peakMemory() throws -> Int {
    let lines = String.co_lines(of: URL(fileURLWithPath: "/proc/self/status"))
    return try 1024 * #require(lines.first { $0.hasPrefix("VmHWM:") }.flatMap { Int($0.filter(\.isNumber)) })
}

private func upload(_ upload: HTTPUpload, to url: URL) -> HTTPRequest {
    var request = HTTPRequest(url, method: "PUT")
    request.upload = upload
    return request
}

private func chunks(_ texts: [String], length: Int? = nil) -> HTTPUpload {
    .chunks(length: length) { co_sequence(Data.self) { yield in for text in texts { try yield(Data(text.utf8)) } } }
}

@Suite struct StreamTests {
    @Test func eventsArriveAsTheyAreSent() async throws {
        let next = Chan<String>()
        try await withServer { request in
            if request.target == "/" { return try request.reply(302, ["Location: /events"], text: "moved") }
            try request.sendHead(200, ["Content-Type: text/event-stream"])
            for text in next { try request.connection.write(text) }
            request.connection.close()
        } body: { server, client throws in
            let (response, body) = try client.co_stream(HTTPRequest(server.url())).await()
            #expect(response.headers["Content-Type"] == "text/event-stream" && response.redirects.count == 1)
            for number in 1...3 {
                try next.send("data: ")
                #expect(throws: CoError.timedOut) { try co_timeout(.milliseconds(5)) { try body.line() } }
                try next.send("\(number)\n")
                #expect(try body.line() == "data: \(number)")
            }
            next.close()
            #expect(try body.line() == nil)
        }
    }

    @Test func slowReaderSlowsTheSenderAndReleasingItHangsUp() async throws {
        let (sent, hungUp) = (Locked(0), Promise<Void>())
        try await withServer { request in
            defer { hungUp.fulfill(()) }
            try request.sendHead(200, [])
            while true {
                try request.connection.write(Data(count: 1 << 16))
                sent.add(1 << 16)
            }
        } body: { server, client throws in
            var body: CoReader? = try client.co_stream(HTTPRequest(server.url(), maximumSize: nil)).await().body
            try poll {
                let before = sent.value
                try co_delay(.milliseconds(50))
                return sent.value == before
            }
            let stalled = sent.value
            #expect(stalled < 48 << 20)
            #expect(try body?.exactly(stalled + 1).count == stalled + 1)
            body = nil
            try hungUp.await()
            withExtendedLifetime(client) {}
        }
    }

    @Test(arguments: [("/cut", HTTPError.Kind.transferFailed), ("/large", .tooLarge)])
    func failureComesAfterWhatArrivedAndStays(path: String, kind: HTTPError.Kind) async throws {
        let sawFirst = Promise<Void>()
        try await withServer { request in
            try request.sendHead(200, ["Content-Length: 1000"])
            try request.connection.write("first\nhalf")
            try sawFirst.await()
            if request.target == "/large" { try request.connection.write(Data(count: 500)) }
            request.connection.close()
        } body: { server, client throws in
            let body = try client.co_stream(HTTPRequest(server.url(path), maximumSize: 100)).await().body
            #expect(try body.line() == "first")
            sawFirst.fulfill(())
            for _ in 1...2 {
                let error = #expect(throws: HTTPError.self) { try body.line() }
                #expect(error?.kind == kind)
            }
            #expect(try body.read() == Data("half".utf8))
        }
    }

    @Test func failureOrCancellationBeforeTheHeadSettlesThePromise() async throws {
        let (arrived, hungUp) = (Promise<Void>(), Promise<Void>())
        try await withServer { request in
            arrived.fulfill(())
            request.waitForHangUp()
            hungUp.fulfill(())
        } body: { server, client throws in
            let nowhere = HTTPRequest(URL(string: "http://\(try unusedAddress())/")!)
            let refusal = #expect(throws: HTTPError.self) { try client.co_stream(nowhere).await() }
            #expect(refusal?.kind == .cannotConnect)
            let head = client.co_stream(HTTPRequest(server.url()))
            try arrived.await()
            head.cancel()
            try hungUp.await()
        }
    }

    @Test func uploadsAFileOrChunksAndRepeatsThemAfterARedirect() async throws {
        try await withServer { request in
            try request.target == "/" ? request.reply(307, ["Location: /echo"]) : request.reply(body: request.body)
        } body: { server, client throws in
            let folder = try TemporaryFolder()
            defer { folder.remove() }
            let bytes = patternedData(count: 3_000_000)
            let cases: [(HTTPUpload, Data, String?)] = [
                (.file(try folder.write(bytes, to: "f")), bytes, "3000000"),
                (.file(try folder.write("", to: "empty")), Data(), "0"),
                (chunks(["a", "", "bc"]), Data("abc".utf8), nil),
                (chunks(["a", "bc", ""], length: 3), Data("abc".utf8), "3"),
            ]
            for (source, expected, length) in cases {
                #expect(try client.co_send(upload(source, to: server.url())).await().body == expected)
                #expect(server.requests.value.last?.headers["Content-Length"] == length)
            }
        }
    }

    @Test func uploadThatFailsIsNeverTakenForWhole() async throws {
        try await withServer { request in
            try request.reply()
        } body: { server, client throws in
            for wrong in [
                chunks(["ab", "c"], length: 2), chunks(["ab"], length: 3), chunks(["a"], length: 0),
                chunks([], length: -1),
            ] {
                #expect(try failure(of: client.co_send(upload(wrong, to: server.url()))).kind == .invalidRequest)
            }
            let broken = HTTPUpload.chunks {
                co_sequence(Data.self) { yield in
                    try yield(Data([1]))
                    throw CoError.typeMismatch
                }
            }
            #expect(throws: CoError.typeMismatch) { try client.co_send(upload(broken, to: server.url())).await() }
            let missing = upload(.file(URL(fileURLWithPath: "/no/such/file")), to: server.url())
            let error = #expect(throws: CocoaError.self) { try client.co_send(missing).await() }
            #expect(error?.code == .fileReadNoSuchFile)
            #expect(server.requests.value.isEmpty)
        }
    }

    @Test func cancellingAnUploadEndsItsGenerator() async throws {
        let (started, ended) = (Promise<Void>(), Promise<Void>())
        try await withServer { _ in
        } body: { server, client throws in
            let stuck = HTTPUpload.chunks {
                co_sequence(Data.self) { yield in
                    defer { ended.fulfill(()) }
                    try yield(Data([1]))
                    started.fulfill(())
                    try co_delay(.seconds(1000))
                }
            }
            let response = client.co_send(upload(stuck, to: server.url()))
            try started.await()
            response.cancel()
            try ended.await()
        }
    }

    @Test func bodyIsSentAgainWhenAReusedConnectionIsDead() async throws {
        let count = Locked(0)
        try await withServer { request in
            if count.add(1) == 2 { return request.connection.close() }
            try request.reply(body: request.body)
        } body: { server, client throws in
            for text in ["first", "second"] {
                let request = HTTPRequest(server.url(), method: "PUT", body: Data(text.utf8))
                #expect(try client.co_send(request).await().text == text)
            }
        }
    }

    /// In a process of its own, for the sake of its peak. Set COKIT_STREAM_MEGABYTES for a longer run.
    @Test func memoryDoesNotGrowWithTheBody() async {
        await #expect(processExitsWith: .success) {
            try await inCoroutine {
                let size =
                    (ProcessInfo.processInfo.environment["COKIT_STREAM_MEGABYTES"].flatMap { Int($0) } ?? 200) << 20
                let folder = try TemporaryFolder()
                defer { folder.remove() }
                try #require(truncate(folder.write("", to: "sparse").path, size) == 0)
                let listener = try TCPListener(host: "127.0.0.1", port: 0)
                let before = try peakMemory()
                var request = upload(.file(folder.file("sparse")), to: URL(string: "http://\(listener.address)/")!)
                (request.timeout, request.maximumSize) = (nil, nil)
                co_launch {
                    let connection = try listener.accept()
                    while try connection.reader.line() != "" {}
                    for _ in 0..<size >> 16 { _ = try connection.reader.exactly(1 << 16) }
                    try connection.write("HTTP/1.1 200 OK\r\n\r\n")
                    for _ in 0..<size >> 16 { try connection.write(Data(count: 1 << 16)) }
                }
                let body = try HTTPClient().co_stream(request).await().body
                var received = 0
                while let piece = try body.read() { received += piece.count }
                let growth = try peakMemory() - before
                try #require(received == size && growth < 20 << 20)
            }
        }
    }
}
