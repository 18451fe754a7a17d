import CoKitLinux
import Foundation
import TestSupport
import Testing

private let files = FileManager.default

@Suite struct ReadingAndWritingTests {
    @Test func wrappersServeAsyncCodeToo() async throws {
        let folder = try TemporaryFolder()
        defer { folder.remove() }
        try await withAsyncWatchdog {
            let object: [String: Any] = ["n": 1]
            try await JSONSerialization.co_data(withJSONObject: object).value.co_write(to: folder.file("f")).value
            let read = try await JSONSerialization.co_jsonObject(with: Data.co_contents(of: folder.file("f")).value)
                .value
            #expect(read as? [String: Int] == object as? [String: Int])
            #expect(try await files.co_attributesOfItem(atPath: folder["f"]).value[.size] as? Int == 7)
        }
    }

    @Test(arguments: [String.Encoding.utf8, .utf16, .utf16LittleEndian, .utf32, .isoLatin1, .windowsCP1252])
    func textComesBackAsWritten(encoding: String.Encoding) async throws {
        try await inCoroutine { folder in
            for text in ["ÿþ café\r\n", ""] {
                try text.co_write(to: folder.file("f"), atomically: false, encoding: encoding).await()
                #expect(try String.co_contents(of: folder.file("f"), encoding: encoding).await() == text)
            }
        }
    }

    @Test func failuresNameTheFileAndTheCause() async throws {
        try await inCoroutine { folder in
            let url = try folder.write(Data([0xE9]), to: "f")
            expectRejection(
                Data.co_contents(of: folder.file("missing")), .fileReadNoSuchFile, saying: folder["missing"])
            expectRejection(Data.co_contents(of: folder.url), .fileReadUnknown, saying: "Is a directory")
            expectRejection(
                Data.co_contents(of: URL(string: "other:f")!), .fileReadUnsupportedScheme, saying: "other:f")
            expectRejection(String.co_contents(ofFile: url.path), .fileReadInapplicableStringEncoding, saying: "UTF-8")
            expectRejection(
                "é".co_write(to: url, atomically: false, encoding: .ascii), .fileWriteInapplicableStringEncoding)
            expectRejection(Data().co_write(to: url, options: .withoutOverwriting), .fileWriteFileExists)
            expectRejection(Data().co_write(to: url, options: [.atomic, .withoutOverwriting]), .featureUnsupported)
            expectRejection(
                Data().co_write(to: folder.file("no/such"), options: .atomic), .fileNoSuchFile, saying: "no/such")
            #expect(try Data.co_contents(of: url, options: .alwaysMapped).await() == Data([0xE9]))
        }
    }

    @Test func fileThatReportsNoSizeIsReadWhole() async throws {
        try await inCoroutine { _ throws in
            let status = try String.co_contents(ofFile: "/proc/self/status").await()
            #expect(status.contains("Threads:"))
        }
    }

    @Test func changesToOnePathLandInOrderHoweverItIsSpelled() async throws {
        try await inCoroutine { folder in
            try folder.makeTree("d/x")
            let spellings = [folder["f"], folder["./f"], folder["/f"], folder["d/../f"]]
            var changes: [Promise<Void>] = []
            for round in 0..<200 {
                // The long write would finish last if the two ran side by side.
                changes.append(Data(count: 200_000).co_write(to: folder.file("f")))
                changes.append("\(round)".co_write(toFile: spellings[round % 4], atomically: false, encoding: .utf8))
                changes.append(files.co_moveItem(atPath: folder["f"], toPath: folder["\(round)"]))
            }
            _ = try Promise.all(changes).await()
            #expect(try (0..<200).allSatisfy { try folder.text("\($0)") == "\($0)" })
        }
    }

    @Test func cancelledWriteNeverBeginsAndRunningOneKeepsItsPlace() async throws {
        try await inCoroutine { folder in
            let pipe = try folder.makePipe("pipe")
            let large = Data(repeating: 1, count: 1 << 20)
            let writes = [large, Data([2]), Data([3])].map { $0.co_write(to: pipe, options: .atomic) }
            // Ours keeps the pipe open between the writes.
            let keeper = open(pipe.path, O_RDWR | O_CLOEXEC)
            defer { close(keeper) }
            let chunks = Data.co_chunks(of: pipe)
            var received = try #require(try chunks.next())
            writes[0].cancel()
            writes[1].cancel()
            while received.last != 3 { received += try #require(try chunks.next()) }
            #expect(received == large + [3])
            #expect(throws: CancellationError.self) { try writes[1].await() }
        }
    }

    @Test func writeToAPipeWhoseReaderLeftIsAnErrorNotASignal() async throws {
        try await inCoroutine { folder in
            let pipe = try folder.makePipe("pipe")
            let write = Data(count: 1 << 20).co_write(to: pipe)
            _ = try Data.co_chunks(of: pipe).next()
            expectRejection(write, .fileWriteUnknown, saying: "Broken pipe")
        }
    }

    @Test func stuckCallsHoldUpNeitherTheSchedulerNorOtherWrappers() async throws {
        try await inCoroutine { folder in
            let pipes = try (0..<8).map { try folder.makePipe("pipe\($0)") }
            let stuckReads = pipes[..<4].map { Data.co_contents(of: $0) }
            let stuckWrites = pipes[4...].map { Data([7]).co_write(to: $0) }
            try Data([1]).co_write(to: folder.file("f")).await()
            #expect(try Data.co_contents(of: folder.file("f")).await() == Data([1]))
            #expect(stuckReads.allSatisfy { $0.isPending } && stuckWrites.allSatisfy { $0.isPending })
            for pipe in pipes[..<4] { try Data([7]).co_write(to: pipe).await() }
            let received = try Promise.all(stuckReads + pipes[4...].map { Data.co_contents(of: $0) }).await()
            #expect(received == Array(repeating: Data([7]), count: 8))
        }
    }

    /// In a child, so that the threads counted are only these reads'.
    @Test func tenThousandReadsAtOnceFinishOnABoundedNumberOfThreads() async {
        await #expect(processExitsWith: .success) {
            try await inCoroutine { folder in
                func threadCount() throws -> Int { try files.contentsOfDirectory(atPath: "/proc/self/task").count }
                let urls = try (0..<100).map { try folder.write("\($0)", to: "\($0)") }
                let before = try threadCount()
                var peak = before
                let reads = try (0..<10_000).map { index in
                    if index % 100 == 99 { peak = max(peak, try threadCount()) }
                    return Data.co_contents(of: urls[index % 100])
                }
                #expect(try Promise.all(reads).await() == (0..<10_000).map { Data("\($0 % 100)".utf8) })
                #expect(try max(peak, threadCount()) - before <= 64 + 4)
            }
        }
    }

    @Test func orderedWritesWorkUnderSimulation() async throws {
        let folder = try TemporaryFolder()
        defer { folder.remove() }
        let text = try await withWatchdog {
            try co_simulate {
                let writes = (0..<5).map { "\($0)".co_write(to: folder.file("f"), atomically: false, encoding: .utf8) }
                let moves = [
                    files.co_moveItem(atPath: folder["f"], toPath: folder["g"]), Data().co_write(to: folder.file("f")),
                ]
                _ = try Promise.all(writes + moves + [files.co_setAttributes([:], ofItemAtPath: folder["g"])]).await()
                return try String.co_lines(of: folder.file("g")).all()
            }
        }
        #expect(text == ["4"])
    }

    @Test func pathIsNotLeftTakenByACancelledSimulation() async throws {
        struct Failure: Error {}
        let folder = try TemporaryFolder()
        defer { folder.remove() }
        try await withWatchdog {
            #expect(throws: Failure.self) {
                try co_simulate {
                    Data([0]).co_write(to: folder.file("f"))
                    throw Failure()
                }
            }
            try co_run { try Data([1]).co_write(to: folder.file("f")).await() }
        }
        #expect(try Data(contentsOf: folder.file("f")) == Data([1]))
    }
}
