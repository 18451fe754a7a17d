// The Swift face. Tests/Nonblocking compares each call with the real one, and tries real C libraries.
import CoKitLinux
import CoNonblocking
import CoTesting
import Foundation
import TestSupport
import Testing

private struct Broken: Error, Equatable {}

private struct SocketPair {
    let ours: Int32
    let theirs: Int32

    init() {
        var ends: [Int32] = [0, 0]
        precondition(socketpair(AF_UNIX, Int32(SOCK_STREAM.rawValue) | Int32(SOCK_CLOEXEC.rawValue), 0, &ends) == 0)
        (ours, theirs) = (ends[0], ends[1])
    }

    /// The byte, or minus the errno.
    func receive() -> Int32 {
        var byte: UInt8 = 0
        return read(ours, &byte, 1) == 1 ? Int32(byte) : -errno
    }

    func send(_ byte: UInt8) {
        precondition(write(theirs, [byte], 1) == 1)
    }

    func close() {
        Glibc.close(ours)
        Glibc.close(theirs)
    }
}

/// Whether `body` lets another coroutine of the same thread run.
private func letsOthersRun(_ body: () throws -> Void) throws -> Bool {
    let other = co_async {}
    try body()
    let hasRun = !other.isPending
    try other.await()
    return hasRun
}

private func run<T: Sendable>(_ body: @escaping @Sendable () throws -> T) async throws -> T {
    try await withWatchdog { try co_run(body) }
}

private func failure(of body: () throws -> some Any) -> (any Error)? {
    do {
        _ = try body()
        return nil
    } catch {
        return error
    }
}

@Suite struct NonblockingTests {
    @Test(arguments: ["co_run", "pinned", "balanced", "shared"])
    func manyMoreReadersThanThreadsWaitAtOnceAndKeepTheirThreads(scheduler: String) async throws {
        let pool: CoPool? = ["pinned": CoPool(threads: 2), "balanced": .balanced(threads: 2), "shared": .shared][
            scheduler]
        let received = try await run {
            let pairs = (0..<100).map { _ in SocketPair() }
            defer { for pair in pairs { pair.close() } }
            // Each passes the byte on to the one that began before it.
            let readers = pairs.indices.map { index in
                co_async(on: pool) {
                    try co_nonblocking {
                        let thread = currentThread()
                        let byte = pairs[index].receive()
                        if index > 0 { pairs[index - 1].send(UInt8(byte + 1)) }
                        return thread == currentThread() ? byte : -1
                    }
                }
            }
            try co_delay(.milliseconds(2))
            pairs[99].send(0)
            return try readers.map { try $0.await() }
        }
        #expect(received == (0..<100).reversed())
    }

    @Test func valuesErrorsAndErrnoComeOut() async throws {
        let (value, error, code) = try await run {
            let value = try co_nonblocking { try co_nonblocking { usleep(1) + 7 } }
            let error = failure { try co_nonblocking { throw Broken() } }
            _ = try co_nonblocking { write(-1, "x", 1) }
            return (value, error, errno)
        }
        #expect(value == 7 && error is Broken && code == EBADF)
    }

    @Test func deadlineIsThrownInPlaceOfWhatTheBodyGives() async throws {
        let (seen, errors) = try await withWatchdog {
            try co_simulate {
                var seen: [Int32] = []
                func sleepLong() { seen.append(usleep(5_000_000) == 0 ? 0 : errno) }
                let errors = [
                    failure { try co_timeout(.seconds(1)) { try co_nonblocking(sleepLong) } },
                    failure { try co_nonblocking { try co_timeout(.seconds(1), sleepLong) } },
                    failure {
                        try co_timeout(.seconds(1)) {
                            try co_nonblocking {
                                sleepLong()
                                throw Broken()
                            }
                        }
                    },
                    failure { try co_nonblocking { _ = try? co_timeout(.seconds(1), sleepLong) } },
                ]
                return (seen, errors.map { $0 as? CoError })
            }
        }
        #expect(seen == Array(repeating: ECANCELED, count: 4))
        #expect(errors == [.timedOut, .timedOut, .timedOut, nil])
    }

    @Test func cancelledCallerRunsTheBodyOnlyUnderAShield() async throws {
        let (error, steps) = try await run {
            var steps: [Int32] = []
            let error = failure {
                try co_timeout(.zero) {
                    try co_shield { try co_nonblocking { steps.append(usleep(1)) } }
                    try co_nonblocking { steps.append(99) }
                }
            }
            return (error, steps)
        }
        #expect(error as? CoError == .timedOut && steps == [0])
    }

    @Test func pendingErrorStopsACallAndIsThrown() async throws {
        let (error, result) = try await run {
            var result: Int32 = 0
            let error = failure {
                try co_nonblocking {
                    for _ in co_sequence(Int.self, { throw Broken() }) {}
                    result = usleep(1) == 0 ? 0 : errno
                }
            }
            return (error, result)
        }
        #expect(error is Broken && result == ECANCELED)
    }

    @Test func schedulerThatCannotPinIsRefusedBeforeTheBodyRuns() async throws {
        let hasRun = Locked(false)
        let error = try await run {
            failure { try co_async(on: DispatchQueue.global()) { try co_nonblocking { hasRun.set(true) } }.await() }
        }
        #expect(error as? CoError == .misuse && !hasRun.value)
    }

    @Test func outsideACoroutineOnlyACallThatMustWaitThrows() async throws {
        let (byte, error, nested) = try await withWatchdog {
            let pair = SocketPair()
            defer { pair.close() }
            pair.send(5)
            let nested = failure { try co_nonblocking { try co_run { try co_delay(.milliseconds(1)) } } }
            return (try co_nonblocking(pair.receive), failure { try co_nonblocking(pair.receive) }, nested)
        }
        #expect(byte == 5 && error as? CoError == .outsideCoroutine && nested == nil)
    }

    @Test func fileHandleAndThreadSleepSuspend() async throws {
        let (suspended, received, error) = try await run {
            let pipe = Pipe()
            let writer = co_async {
                try co_nonblocking {
                    try pipe.fileHandleForWriting.write(contentsOf: Data(repeating: 1, count: 1 << 20))
                    try pipe.fileHandleForWriting.close()
                }
            }
            let received = try co_nonblocking { try pipe.fileHandleForReading.readToEnd() }
            try writer.await()
            let silent = Pipe()
            let error = failure {
                try co_timeout(.milliseconds(2)) { try co_nonblocking { try silent.fileHandleForReading.readToEnd() } }
            }
            withExtendedLifetime(silent) {}
            let suspended = try letsOthersRun { try co_nonblocking { Thread.sleep(forTimeInterval: 0.002) } }
            return (suspended, received, error)
        }
        #expect(suspended && received == Data(repeating: 1, count: 1 << 20) && error as? CoError == .timedOut)
    }

    @Test func callBlocksUnderAnNSLockAndOnAVisitButSuspendsInAGenerator() async throws {
        let suspended = try await run {
            let lock = NSLock()
            let steps = co_sequence(Int32.self) { try $0(usleep(1000)) }
            let own = co_sequence(Int32.self) { yield in try co_nonblocking { try yield(usleep(1000)) } }
            let queue = DispatchQueue(label: "visited")
            return [
                try letsOthersRun { try lock.withLock { _ = try co_nonblocking { usleep(1000) } } },
                try letsOthersRun { _ = try co_nonblocking { try steps.next() } },
                try letsOthersRun { _ = try own.next() },
                try letsOthersRun { usleep(1000) },  // the generator's scope is still open
                try co_nonblocking { try queue.await { usleep(1000) } } != 0,
            ]
        }
        #expect(suspended == [false, true, true, false, false])
    }

    @Test func ownCallsWorkInsideAScope() async throws {
        let text = try await run {
            try co_nonblocking {
                let listener = try TCPListener(host: "127.0.0.1", port: 0)
                let server = co_async { try listener.accept().write("hello") }
                let data = try TCPConnection.connect(host: "127.0.0.1", port: listener.address.port).read(upTo: 5)
                try server.await()
                return String(decoding: data ?? Data(), as: UTF8.self)
            }
        }
        #expect(text == "hello")
    }

    @Test func sleepsTakeVirtualTimeAndOverlap() async throws {
        try await withWatchdog {
            try co_explore(runs: 5) {
                let start = Date()
                try co_group { group in
                    try group.launch { _ = try co_nonblocking { sleep(3600) } }
                    try group.launch { try co_nonblocking { Thread.sleep(forTimeInterval: 3600) } }
                }
                // An exploration lets timers fire late.
                guard (3600..<7200).contains(Date().timeIntervalSince(start)) else { throw Broken() }
            }
        }
    }

    /// Foundation repeats its sleep whatever that returns.
    @Test func threadSleepOutlastsItsDeadlineButHoldsNoThread() async throws {
        try await withWatchdog {
            try co_explore(runs: 1) {
                let start = Date()
                let other = co_async {
                    try co_delay(.seconds(2))
                    return Date().timeIntervalSince(start)
                }
                let error = failure {
                    try co_timeout(.seconds(1)) { try co_nonblocking { Thread.sleep(forTimeInterval: 5) } }
                }
                guard error as? CoError == .timedOut, try other.await() < 5 else { throw Broken() }
            }
        }
    }
}

/// `pthread_self` is declared constant, so two calls would become one.
private func currentThread() -> String? {
    try? FileManager.default.destinationOfSymbolicLink(atPath: "/proc/thread-self")
}
