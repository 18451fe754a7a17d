import CoKitLinux
import Foundation
import TestSupport
import Testing

/// Schedulers with a single thread, so that a wrapper which blocked it would hang the test.
enum Place: CaseIterable {
    case run, queue, pinning, balanced, pinnedOnBalanced

    func run(_ body: @escaping @Sendable (TemporaryFolder) throws -> Void) async throws {
        try await inCoroutine { folder in
            let scheduler: (any CoroutineScheduler)? =
                switch self {
                case .run: nil
                case .queue: DispatchQueue(label: "test")
                case .pinning: CoPool(threads: 1)
                case .balanced, .pinnedOnBalanced: CoPool.balanced(threads: 1)
                }
            try co_async(on: scheduler) {
                self == .pinnedOnBalanced ? try co_pinned { try body(folder) } : try body(folder)
            }.await()
        }
    }
}

/// While it lasts, opening the file blocks, as it would on a disk that does not answer.
private final class Lease {
    private let descriptor: Int32

    init(on url: URL) throws {
        descriptor = open(url.path, O_RDWR | O_CLOEXEC)
        let (setSignal, setLease): (Int32, Int32) = (10, 1024)
        // The holder is told of each opener by a signal. This one is ignored by default.
        try #require(fcntl(descriptor, setSignal, SIGURG) == 0)
        // A process that another test is starting has a copy of every descriptor for a moment.
        try waitUntil { fcntl(descriptor, setLease, F_WRLCK) == 0 }
    }

    func end() { close(descriptor) }
}

@Suite struct BlockedFileTests {
    @Test(arguments: Place.allCases) func readOfAFileThatBlocksHoldsNoThreadAndIsAbandoned(place: Place) async throws {
        try await place.run { folder in
            let file = try folder.write("cached", to: "file")
            for _ in 0..<2 { _ = try Data.co_contents(of: file).await() }
            let lease = try Lease(on: file)
            let (bytes, text) = (Data.co_contents(of: file), String.co_contents(of: file))
            #expect(throws: CoError.timedOut) {
                try co_timeout(.milliseconds(10)) { try FileManager.default.co_contents(atPath: file.path).await() }
            }
            #expect(throws: CoError.timedOut) {
                try co_timeout(.milliseconds(10)) { try Data.co_chunks(of: file).next() }
            }
            #expect(bytes.isPending && text.isPending)
            lease.end()
            #expect(try bytes.await() == Data("cached".utf8) && text.await() == "cached")
        }
    }

    @Test(arguments: Place.allCases) func changesQueueUpBehindOneThatBlocks(place: Place) async throws {
        try await place.run { folder in
            let file = try folder.write("old", to: "file")
            let lease = try Lease(on: file)
            let writes = (0..<50).map { Data("\($0)".utf8).co_write(toFile: folder[$0 % 2 == 0 ? "file" : "./file"]) }
            let move = FileManager.default.co_moveItem(at: file, to: folder.file("moved"))
            try Data("other".utf8).co_write(to: folder.file("other")).await()
            try co_delay(.milliseconds(10))
            #expect(move.isPending && writes.allSatisfy(\.isPending))
            lease.end()
            try move.await()
            #expect(try folder.text("moved") == "49" && folder.names() == ["moved", "other"])
        }
    }

    @Test(arguments: Place.allCases) func oneCoroutineCanBeAtBothEndsOfAPipe(place: Place) async throws {
        try await place.run { folder in
            let (pipe, sent) = (try folder.makePipe("pipe"), Data(repeating: 7, count: 200_000))
            let read = Data.co_contents(of: pipe)
            try sent.co_write(to: pipe).await()
            #expect(try read.await() == sent)
            // A child that another test is starting may still hold the first pipe's reading end.
            let second = try folder.makePipe("second")
            let write = sent.co_write(to: second)
            try co_delay(.milliseconds(5))
            #expect(try Data.co_contents(of: second).await() == sent)
            try write.await()
        }
    }

    @Test(arguments: Place.allCases) func writeThatHasBegunIsWaitedFor(place: Place) async throws {
        try await place.run { folder in
            let (pipe, sent) = (try folder.makePipe("pipe"), Data(count: 200_000))
            let hasEnded = Locked(false)
            let writer = co_launch {
                defer { hasEnded.withLock { $0 = true } }
                try sent.co_write(to: pipe).await()
            }
            let chunks = Data.co_chunks(of: pipe, size: 1)
            _ = try chunks.next()
            writer.cancel()
            try co_delay(.milliseconds(10))
            #expect(!hasEnded.value)
            #expect(try chunks.all().count == sent.count - 1)
            try writer.join()
        }
    }

    private struct Slow: Codable {
        static let steps = Locked<[String]>([])

        init() {}

        func encode(to encoder: any Encoder) throws {
            Self.steps.append("began")
            while Self.steps.value.last != "cancelled" { usleep(1000) }
            usleep(10_000)
            Self.steps.append("ended")
            try [1].encode(to: encoder)
        }
    }

    @Test func codingThatHasBegunIsWaitedFor() async throws {
        try await inCoroutine { _ in
            let coder = co_launch {
                defer { Slow.steps.append("returned") }
                _ = try JSONEncoder().co_encode(Slow()).await()
            }
            try waitUntil { !Slow.steps.value.isEmpty }
            coder.cancel()
            Slow.steps.append("cancelled")
            try coder.join()
            #expect(Slow.steps.value == ["began", "cancelled", "ended", "returned"])
        }
    }

    /// In a process of its own, so that it takes no threads from other tests.
    @Test func stuckCallsHoldUpNoOtherFile() async {
        await #expect(processExitsWith: .success) {
            for place in [Place.run, .balanced] {
                try await place.run { folder in
                    let gate = DispatchSemaphore(value: 0)
                    let (pipe, large) = (try folder.makePipe("pipe"), Data(count: 1 << 20))
                    for _ in 0..<70 { _ = co_blocking(abandoning: true) { gate.wait() } }
                    let reads = (0..<150).map { _ in Data.co_contents(of: pipe) }
                    try large.co_write(to: folder.file("large")).await()
                    for read in reads { read.cancel() }
                    try #require(Data.co_contents(of: folder.file("large")).await() == large)
                    for _ in 0..<70 { gate.signal() }
                }
            }
        }
    }
}
