import CoKitLinux
import Foundation
import TestSupport
import Testing

/// `text` in each format, as Python's zlib and brotli modules and the zstd program write it.
private let text = String(repeating: "All work and no play. ", count: 10_000)
private let samples: [(coding: String, base64: String)] = [
    (
        "gzip",
        "H4sIAAAAAAACA+3IMQ3AIBQFQCtPQT0ghYStP0BYmrqvjQ5347WqPOvc6XNkruzq75VmrbXWWmuttdZaa6211lprrbXWWmuttdZa"
            + "a6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZa"
            + "a6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZa"
            + "a6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZa"
            + "a6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZa"
            + "a6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZa"
            + "a6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZa"
            + "a6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa6211lprrbXWWmuttb/fD+e4/ohgWwMA"
    ),
    (
        "deflate",
        "eNrtyDENwCAUBUArT0E9IIWErT9AWJq6r40Od+O1qjzr3OlzZK7s6u+VZq211lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa621"
            + "1lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa621"
            + "1lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa621"
            + "1lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa621"
            + "1lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa621"
            + "1lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa621"
            + "1lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa621"
            + "1lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa6211lprrbW/3w9lWpf/"
    ),
    (
        "deflate",
        "7cgxDcAgFAVAK09BPSCFhK0/QFiauq+NDnfjtao869zpc2Su7OrvlWattdZaa6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZa"
            + "a6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZa"
            + "a6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZa"
            + "a6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZa"
            + "a6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZa"
            + "a6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZa"
            + "a6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZa"
            + "a6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa6211lprrbXWWmuttdZaa621v98P"
    ),
    ("br", "W19bg984XXA3XyepBmELcllub6mJKJdlCTcs1Mv3qAmmBgY="),
    ("zstd", "KLUv/QRY9AAAsEFsbCB3b3JrIGFuZCBubyBwbGF5LiABAM7/M59NTQAACGEBAFxbORAC16z46g=="),
    (
        "deflate, gzip",
        "H4sIAAAAAAACA6u49faEIe8BBRFWB21/R1uF1pa19g4Rs3at7+Urf7x1lc3rOy+LU9a9efV+atrardeiskeJUQKJ2H+fPzVq+n8A"
            + "tI3J20YCAAA="
    ),

]

@Suite struct CompressionTests {
    /// Answers `/N` with the first N bytes of `body`, framed as the request's `X-Framing` says.
    private func withPrefixes(
        of body: Data, coding: String, _ test: @escaping @Sendable (TestServer, HTTPClient) throws -> Void
    ) async throws {
        try await withServer(
            { request in
                let (part, label) = (body.prefix(Int(request.target.dropFirst())!), "Content-Encoding: \(coding)")
                switch request.headers["X-Framing"] {
                case "length":
                    try request.reply(200, [label], body: part)
                case "chunked":
                    try request.sendHead(200, [label, "Transfer-Encoding: chunked"])
                    try request.connection.write(
                        part.flatMap { Array("1\r\n".utf8) + [$0, 13, 10] } + "0\r\n\r\n".utf8)
                default:
                    try request.sendHead(200, [label])
                    try request.connection.write(part)
                    request.connection.close()
                }
            }, body: test)
    }

    @Test(arguments: samples, ["closing", "length", "chunked"])
    func bodyThatIsCutShortIsAnError(sample: (coding: String, base64: String), framing: String) async throws {
        let packed = try #require(Data(base64Encoded: sample.base64))
        try await withPrefixes(of: packed, coding: sample.coding) { server, client throws in
            func get(_ count: Int) -> Promise<HTTPResponse> {
                client.co_get(server.url("/\(count)"), headers: ["X-Framing": framing])
            }
            let whole = get(packed.count)
            _ = try co_batch_await([whole])
            let offered = try #require(server.requests.value[0].headers["Accept-Encoding"])
            guard sample.coding.components(separatedBy: ", ").allSatisfy(offered.contains) else {
                let error = try failure(of: whole)
                return #expect(error.reason == "cannot decompress \(sample.coding)")
            }
            #expect(try whole.await().text == text)
            for count in [1, 2, packed.count / 2, packed.count - 4, packed.count - 1]
                + (framing == "closing" ? [0] : [])
            {
                let error = try failure(of: get(count))
                #expect(error.kind == .transferFailed && error.reason.hasSuffix("body was cut short"))
            }
        }
    }

    @Test func downloadThatIsCutShortLeavesTheOldFile() async throws {
        let packed = try await gzipped(patternedData(count: 5_000_000))
        try await withPrefixes(of: packed, coding: "gzip") { server, client throws in
            let folder = try TemporaryFolder()
            defer { folder.remove() }
            let file = try folder.write("old", to: "out")
            let download = client.co_download(HTTPRequest(server.url("/\(packed.count / 2)")), to: file)
            #expect(try failure(of: download.response).kind == .transferFailed)
            #expect(try String(contentsOf: file, encoding: .utf8) == "old")
        }
    }

    @Test func gzipMembersAreJoinedAndPaddingIsIgnored() async throws {
        let body = try await gzipped(Data("one ".utf8)) + gzipped(Data("two".utf8)) + Data("\r\n".utf8)
        try await withPrefixes(of: body, coding: "X-GZIP") { server, client throws in
            #expect(try client.co_get(server.url("/\(body.count)")).await().text == "one two")
            #expect(try failure(of: client.co_get(server.url("/\(body.count - 5)"))).kind == .transferFailed)
        }
    }

    @Test(arguments: ["aws-chunked", "UTF-8", "identity", "none", "binary, 8bit", "text/xml; charset=utf-8", ""])
    func labelThatIsNoCompressionIsIgnored(label: String) async throws {
        let packed = try await gzipped(Data("text".utf8))
        try await withServer { request in
            if request.target == "/" { return try request.reply(200, ["Content-Encoding: \(label)"], text: "text") }
            try request.reply(200, ["Content-Encoding: gzip,\(label)"], body: packed)
        } body: { server, client throws in
            #expect(try ["/", "/packed"].map { try client.co_get(server.url($0)).await().text } == ["text", "text"])
        }
    }

    @Test(arguments: [("compress", "cannot decompress compress"), ("br,br,br,br,br,br", "more than 5 times")])
    func compressionThatCannotBeUndoneIsNamed(label: String, reason: String) async throws {
        try await withPrefixes(of: Data([1, 2]), coding: label) { server, client throws in
            #expect(try failure(of: client.co_get(server.url("/2"))).reason.contains(reason))
        }
    }

    @Test(arguments: [("HEAD", 200, []), ("GET", 304, []), ("GET", 204, []), ("GET", 200, ["Content-Length: 0"])])
    func replyWithNoBodyHasNothingToUndo(method: String, status: Int, fields: [String]) async throws {
        try await withServer { request in
            try request.sendHead(status, ["Content-Encoding: gzip"] + fields)
        } body: { server, client throws in
            let response = try client.co_send(HTTPRequest(server.url(), method: method)).await()
            #expect(response.status == status && response.body.isEmpty)
        }
    }
}
