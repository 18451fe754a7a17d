import CoKitLinux
import Foundation
import TestSupport
import Testing

/// Readers of every kind, on the schedulers where a coroutine may resume on another thread.
@Suite struct SchedulerTests {
    enum Source: CaseIterable { case descriptor, process, tcp, unix, http }

    enum Place: CaseIterable {
        case balanced, queue

        func scheduler() -> any CoroutineScheduler {
            self == .balanced ? CoPool.balanced(threads: 3) : DispatchQueue(label: "test", attributes: .concurrent)
        }
    }

    /// Gives `body` a reader, and a function that sends it bytes.
    private static func withLink(_ source: Source, _ body: (CoReader, (String) throws -> Void) throws -> Void) throws {
        switch source {
        case .descriptor:
            let pipe = Pipe()
            try body(CoReader(descriptor: pipe.fileHandleForReading.fileDescriptor)) {
                try pipe.fileHandleForWriting.write(contentsOf: Data($0.utf8))
            }
        case .process:
            let process = try CoProcess(["cat"])
            try body(process.output) { try process.write(Data($0.utf8)) }
            process.closeInput()
            #expect(try process.wait() == 0)
        case .tcp:
            let listener = try TCPListener(host: "127.0.0.1", port: 0)
            let client = try TCPConnection.connect(host: "127.0.0.1", port: listener.address.port)
            try body(listener.accept().reader) { try client.write($0) }
        case .unix:
            let listener = try UnixListener(path: "@cokit-test-\(UUID())")
            let client = try UnixConnection.connect(path: listener.path)
            try body(listener.accept().reader) { try client.write($0) }
        case .http:
            let listener = try TCPListener(host: "127.0.0.1", port: 0)
            let head = HTTPClient().co_stream(HTTPRequest(URL(string: "http://\(listener.address)/")!))
            let server = try listener.accept()
            while try server.reader.line() != "" {}
            try server.write("HTTP/1.1 200 OK\r\n\r\n")
            try body(head.await().body) { try server.write($0) }
        }
    }

    @Test(arguments: Source.allCases, Place.allCases)
    func cancelsAndDeadlinesLoseNoByte(source: Source, place: Place) async throws {
        try await withWatchdog {
            try co_run(on: place.scheduler()) {
                try Self.withLink(source) { reader, send in
                    var random = SeededGenerator(seed: 1)
                    for number in 0..<60 {
                        try send("line ")
                        let cancelled = co_launch { _ = try reader.line() }
                        #expect(throws: CoError.timedOut) {
                            try co_timeout(.microseconds(random.below(300))) { try reader.exactly(6) }
                        }
                        try cancelled.cancelAndJoin()
                        try send("\(number)\r\n")
                        var line: String?
                        while line == nil {
                            do {
                                line = try co_timeout(.microseconds(random.below(1000))) { try reader.line()! }
                            } catch CoError.timedOut {}
                        }
                        try #require(line == "line \(number)")
                    }
                }
            }
        }
    }

    /// Neighbours fail in different ways, so a code read from the wrong thread would show.
    @Test(arguments: Place.allCases) func eachFailureKeepsItsOwnCode(place: Place) async throws {
        let nowhere = try unusedAddress(host: "127.0.0.77")
        try await withWatchdog {
            try co_run(on: place.scheduler()) {
                _ = try (0..<40).co_map(limit: 8) { number in
                    let refused = #expect(throws: SystemCallError.self) {
                        try TCPConnection.connect(host: nowhere.host, port: nowhere.port)
                    }
                    let missing = #expect(throws: SystemCallError.self) { try CoProcess.run(["no-such-program"]) }
                    let process = try CoProcess(["sh", "-c", "exit \(number)"])
                    let broken = #expect(throws: SystemCallError.self) { try process.write(Data(count: 1 << 20)) }
                    #expect([refused?.code, missing?.code, broken?.code] == [ECONNREFUSED, ENOENT, EPIPE])
                    #expect(try process.wait() == number)
                }
            }
        }
    }
}
