import CoKitLinux
import Foundation
import TestSupport
import Testing

@Suite struct ShortWorkTests {
    @Test func cachedFileIsReadAtOnce() async throws {
        try await inCoroutine { _ in
            let path = "/dev/shm/cokit-test-\(UUID())"
            defer { unlink(path) }
            try Data("héllo".utf8).co_write(toFile: path).await()
            // The first read finds out what kind of file system this is.
            _ = try Data.co_contents(ofFile: path).await()
            // The kernel refuses a cached lookup while anything is being mounted or renamed.
            try waitUntil { try String.co_contents(ofFile: path).result?.get() == "héllo" }
            try waitUntil { try FileManager.default.co_fileExists(atPath: path).result?.get() == true }
            try waitUntil { try FileManager.default.co_directoryExists(atPath: path).result?.get() == false }
        }
    }

    @Test(arguments: Place.allCases) func everyReadGivesTheWholeOfTheLatestContents(place: Place) async throws {
        try await place.run { folder in
            let file = folder.file("file")
            for size in [5, 0, 4096, 1, 70_000, 256 << 10, (256 << 10) + 1, 3] {
                let contents = Data((0..<size).lazy.map { UInt8(truncatingIfNeeded: $0 &* size) })
                try contents.co_write(to: file, options: .atomic).await()
                #expect(try Data.co_contents(of: file).await() == contents)
                // Only its first page stays in the cache.
                let descriptor = open(file.path, O_RDONLY | O_CLOEXEC)
                posix_fadvise(descriptor, 4096, 0, POSIX_FADV_DONTNEED)
                close(descriptor)
                #expect(try Data.co_contents(of: file).await() == contents)
            }
            try FileManager.default.co_removeItem(at: file).await()
            #expect(try !FileManager.default.co_fileExists(atPath: file.path).await())
            expectRejection(Data.co_contents(of: file), .fileReadNoSuchFile)
            // These state sizes of 0 and 4,096.
            for path in ["/proc/version", "/sys/devices/system/cpu/online", "/proc/version"] {
                #expect(try Data.co_contents(ofFile: path).await() == FileHandle(forReadingAtPath: path)?.readToEnd())
            }
        }
    }

    @Test func smallJSONIsDecodedAtOnce() async throws {
        try await inCoroutine { _ throws in
            #expect(try JSONDecoder().co_decode([Int].self, from: Data("[1]".utf8)).result?.get() == [1])
            #expect(JSONDecoder().co_decode([Int].self, from: Data("[1".utf8)).error is DecodingError)
        }
    }

    private struct ThreadID: Encodable {
        /// The compiler takes `pthread_self()` for a constant, and would reuse it after a move to another thread.
        static var current: UInt { UInt(bitPattern: ObjectIdentifier(Thread.current)) }

        func encode(to encoder: any Encoder) throws { try [Self.current].encode(to: encoder) }
    }

    @Test func workStaysOnABalancedPoolsThreadAndLeavesAnyOther() async throws {
        @Sendable func staysHere() throws -> Bool {
            let here = ThreadID.current
            return try JSONEncoder().co_encode(ThreadID()).await() == Data("[\(here)]".utf8)
        }
        // After a call that slept, in any test, a few go to threads.
        try await Place.balanced.run { _ in try waitUntil(staysHere) }
        for place in Place.allCases where place != .balanced {
            try await place.run { _ throws in #expect(try !staysHere()) }
        }
    }

    private struct Nested: Codable {
        let inner: [Nested]
    }

    @Test func deepValuesNeedNoLargeStackOfTheCallers() async throws {
        try await inCoroutine { _ in
            let json = Data((String(repeating: #"{"inner":["#, count: 250) + String(repeating: "]}", count: 250)).utf8)
            let arrays = Data((String(repeating: "[", count: 500) + String(repeating: "]", count: 500)).utf8)
            let kept = Locked<[Any]>([])
            try co_async(on: CoPool.balanced(threads: 1), stackSize: 64 << 10) {
                let decoded = JSONDecoder().co_decode(Nested.self, from: json)
                #expect(try JSONEncoder().co_encode(decoded.await()).await() == json)
                let parsed = try JSONSerialization.co_jsonObject(with: arrays).await()
                #expect(try JSONSerialization.co_data(withJSONObject: parsed).await() == arrays)
                kept.withLock { $0 = [decoded, parsed] }
            }.await()
            // Releasing them recurses too. As a result of the coroutine's they might be released last on its stack.
            kept.withLock { $0 = [] }
        }
    }

    @Test func directoryThatTakesManyReadsIsListedWhole() async throws {
        try await inCoroutine { folder in
            let names = (0..<600).map { String(repeating: "n", count: 1 + $0 % 250) + "\($0)" }.sorted()
            for name in names { try folder.makeTree(name) }
            #expect(try FileManager.default.co_contentsOfDirectory(atPath: folder.path).await() == names)
        }
    }

    @Test func errorsNameTheirCauseHoweverTheyArePrinted() async throws {
        #expect((CoError.timedOut as any Error).localizedDescription == "timed out")
        try await inCoroutine { folder in
            let error = #expect(throws: CocoaError.self) { try Data.co_contents(ofFile: folder.path).await() }
            #expect(error.map { "\($0)".contains(#""Is a directory""#) } == true)
        }
    }

    @Test(arguments: [Place.run, .balanced]) func walkGivesEachEntrysType(place: Place) async throws {
        try await place.run { folder in
            try folder.makeTree("b/inner", "b/skipped/never", "a", "e\u{301}", "f")
            _ = try folder.makePipe("pipe")
            try FileManager.default.createSymbolicLink(atPath: folder["link"], withDestinationPath: "b")
            let entries = try FileManager.default.co_walk(atPath: folder.path + "/") { $0.name != "skipped" }.all()
            #expect(entries.map(\.relativePath) == ["a", "b", "b/inner", "b/skipped", "f", "link", "pipe", "é"])
            for entry in entries {
                #expect(entry.path == folder[entry.relativePath] && entry.url.path == entry.path)
                let attributes = try FileManager.default.attributesOfItem(atPath: entry.path)
                #expect(entry.type == attributes[.type] as? FileAttributeType)
            }
        }
    }
}
