import CoKitLinux
import Foundation
import TestSupport
import Testing

@Suite struct DownloadTests {
    @Test func savesTheBodyAndReportsProgress() async throws {
        let body = patternedData(count: 6_000_000)
        let sawHalf = Promise<Void>()
        try await withServer { request in
            if request.target == "/" { return try request.reply(302, ["Location: /file"], text: "moved") }
            try request.sendHead(200, ["Content-Length: \(body.count)"])
            try request.connection.write(body.prefix(3_000_000))
            try sawHalf.await()
            try request.connection.write(body.dropFirst(3_000_000))
        } body: { server, client throws in
            let folder = try TemporaryFolder()
            defer { folder.remove() }
            let (response, progress) = client.co_download(HTTPRequest(server.url()), to: folder.file("out"))
            var fractions: [Double] = []
            for fraction in progress {
                fractions.append(fraction)
                if fraction == 0.5 {
                    #expect(!FileManager.default.fileExists(atPath: folder.file("out").path))
                    sawHalf.fulfill(())
                }
            }
            #expect(fractions == fractions.sorted() && fractions.last == 1)
            #expect(try response.await().body.isEmpty)
            #expect(try Data(contentsOf: folder.file("out")) == body)
            #expect(try FileManager.default.contentsOfDirectory(atPath: folder.path) == ["out"])
        }
    }

    @Test(arguments: [0, 20 << 20]) func savesADecompressedBody(size: Int) async throws {
        let packed = try await gzipped(Data(count: size))
        try await withServer { request in
            try request.reply(200, ["Content-Encoding: gzip"], body: packed)
        } body: { server, client throws in
            let folder = try TemporaryFolder()
            defer { folder.remove() }
            let file = try folder.write("old", to: "out")
            _ = try client.co_download(HTTPRequest(server.url()), to: file).response.await()
            #expect(try Data.co_contents(of: file).await() == Data(count: size))
        }
    }

    @Test(arguments: [("/404", HTTPError.Kind.unsuccessfulStatus), ("/cut", .transferFailed), ("/endless", .tooLarge)])
    func failureLeavesTheOldFile(path: String, kind: HTTPError.Kind) async throws {
        try await withServer { request in
            if request.target == "/404" { return try request.reply(404, text: "no such page") }
            if request.target == "/endless" { try request.sendEndlessBody() }
            try request.sendHead(200, ["Content-Length: 4000000"])
            try request.connection.write(Data(count: 3_000_000))
            request.connection.close()
        } body: { server, client throws in
            let folder = try TemporaryFolder()
            defer { folder.remove() }
            let file = try folder.write("old", to: "out")
            let download = client.co_download(HTTPRequest(server.url(path), maximumSize: 5_000_000), to: file)
            let error = try failure(of: download.response)
            #expect(error.kind == kind, "\(error)")
            #expect(!Array(download.progress).contains(1))
            #expect(try String(contentsOf: file, encoding: .utf8) == "old")
            try poll { try FileManager.default.contentsOfDirectory(atPath: folder.path) == ["out"] }
        }
    }

    @Test func cancellingDiscardsWhatHadArrived() async throws {
        try await withServer { request in
            try request.sendHead(200, [])
            try request.connection.write(Data(count: 3_000_000))
            request.waitForHangUp()
        } body: { server, client throws in
            let folder = try TemporaryFolder()
            defer { folder.remove() }
            let download = client.co_download(HTTPRequest(server.url(), timeout: nil), to: folder.file("out"))
            try poll { try !FileManager.default.contentsOfDirectory(atPath: folder.path).isEmpty }
            download.response.cancel()
            #expect(download.progress.isClosed)
            #expect(throws: CancellationError.self) { try download.response.await() }
            #expect(try FileManager.default.contentsOfDirectory(atPath: folder.path).isEmpty)
        }
    }

    enum Sequel: CaseIterable { case sendsTheRest, hasChanged, ignoresIfRange, refusesTheRange, sendsAnotherRange }

    @Test(arguments: Sequel.allCases) func resumesOnlyTheSameFileFromTheRightByte(sequel: Sequel) async throws {
        let old = patternedData(count: 2_500_000)
        let new = [.hasChanged, .ignoresIfRange].contains(sequel) ? Data(old.reversed()) : old
        let count = Locked(0)
        try await withServer { request in
            let tag = new == old ? "ETag: \"1\"" : "ETag: \"2\""
            if count.add(1) == 1 {
                try request.sendHead(200, ["Content-Length: 2500000", "ETag: \"1\""])
                try request.connection.write(old.prefix(1_500_000))
                return request.connection.close()
            }
            if request.headers["Range"] == nil || sequel == .hasChanged {
                return try request.reply(200, [tag], body: new)
            }
            if sequel == .refusesTheRange { return try request.reply(416) }
            let start = sequel == .sendsAnotherRange ? 7 : 1_500_000
            try request.reply(206, [tag, "Content-Range: bytes \(start)-2499999/2500000"], body: new.dropFirst(start))
        } body: { server, client throws in
            let folder = try TemporaryFolder()
            defer { folder.remove() }
            let file = try folder.write("old", to: "out")
            let first = client.co_resumableDownload(HTTPRequest(server.url()), to: file)
            #expect(try failure(of: first.response).kind == .transferFailed)
            #expect(try String(contentsOf: file, encoding: .utf8) == "old")

            let second = client.co_resumableDownload(HTTPRequest(server.url()), to: file)
            #expect(try second.response.await().status == (sequel == .sendsTheRest ? 206 : 200))
            let asked = server.requests.value[1].headers
            #expect(asked["Range"] == "bytes=1500000-" && asked["If-Range"] == "\"1\"")
            #expect(try Data(contentsOf: file) == new && Array(second.progress).last == 1)
            #expect(try FileManager.default.contentsOfDirectory(atPath: folder.path) == ["out"])
        }
    }

    @Test(arguments: ["ETag: \"1\"", "Last-Modified: Mon, 01 Jan 2024 00:00:00 GMT", "ETag: W/\"1\"", "X: none"])
    func cancelledDownloadIsResumedIfItHasAValidatorAndTheSameURL(field: String) async throws {
        try await withServer { request in
            if request.headers["X-Again"] != nil { return try request.reply(503) }
            try request.sendHead(200, ["Content-Length: 9000000", field])
            try request.connection.write(Data(count: 3_000_000))
            request.waitForHangUp()
        } body: { server, client throws in
            let folder = try TemporaryFolder()
            defer { folder.remove() }
            let first = client.co_resumableDownload(HTTPRequest(server.url()), to: folder.file("out"))
            try poll { (try? Data.co_contents(of: folder.file("out.part")).await())?.isEmpty == false }
            let copies = try folder.copyDescriptors(on: "out.part")
            defer { #expect(copies.count == 1) }
            first.response.cancel()
            for path in ["/", "/other"] {
                let again = HTTPRequest(server.url(path), headers: ["X-Again": "1"])
                _ = try failure(of: client.co_resumableDownload(again, to: folder.file("out")).response)
            }
            let isResumable = !field.contains("W/") && !field.contains("none")
            #expect(server.requests.value.map { $0.headers["Range"] != nil } == [false, isResumable, false])
        }
    }

    @Test func unwritableFileIsNamedInTheError() async throws {
        try await withServer { request in
            try request.reply(text: "body")
        } body: { server, client throws in
            let folder = try TemporaryFolder()
            defer { folder.remove() }
            let file = folder.file("missing/out")
            let error = try failure(of: client.co_download(HTTPRequest(server.url()), to: file).response)
            #expect(error.kind == .cannotSave && error.reason.contains(file.path))
        }
    }
}
