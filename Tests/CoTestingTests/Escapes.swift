import CoKitLinux
import CoTesting
import Foundation
import TestSupport
import Testing

private actor OnItsOwnThreads {
    private final class Executor: SerialExecutor {
        func enqueue(_ job: consuming ExecutorJob) {
            let job = UnownedJob(job)
            Thread.detachNewThread { job.runSynchronously(on: self.asUnownedSerialExecutor()) }
        }
    }

    private let executor = Executor()
    nonisolated var unownedExecutor: UnownedSerialExecutor { executor.asUnownedSerialExecutor() }

    func visit() {}
}

@Suite struct Escapes {
    private static let ways: [String: @Sendable (_ done: @escaping @Sendable () -> Void) -> Void] = [
        "a real thread": { Thread.detachNewThread($0) },
        "real file \(#filePath)": { done in
            _ = try? String(contentsOfFile: #filePath, encoding: .utf8)
            done()
        },
        "its own executor": { done in
            Task {
                await OnItsOwnThreads().visit()
                done()
            }
        },
    ]

    @Test(arguments: ways.keys.sorted())
    func isWaitedForAndNamedInAFailure(name: String) async throws {
        let escape: @Sendable () async -> Void = {
            await withCheckedContinuation { done in Self.ways[name]?({ done.resume() }) }
        }
        try await exploreAsync(runs: 20) {
            let watchdog = Task {
                try await Task.sleep(for: .seconds(7200))
                Issue.record("the clock moved on without it")
            }
            await escape()
            watchdog.cancel()
        }
        let found = try await counterexample {
            try await exploreAsync {
                await escape()
                throw Boom()
            }
        }
        #expect(found.description.contains(name) && found.description.contains("cannot be replayed"))
    }

    @Test func clockDoesNotJumpPastARealProcess() async throws {
        let echo: @Sendable () throws -> Void = {
            let cat = try CoProcess(["sh", "-c", "sleep 0.1; exec cat"])
            let start = co_now()
            try co_timeout(.seconds(60)) {
                try cat.write(Data("line\n".utf8))
                #expect(try cat.output.line() == "line")
            }
            #expect(co_now() == start)
            #expect(throws: CoError.timedOut) { try co_timeout(.milliseconds(20)) { try cat.output.line() } }
        }
        try await explore(runs: 3, echo)
        try await withWatchdog { try co_simulate(echo) }
    }

    @Test func realThreadSharesLocksAndSemaphoresWithARun() async throws {
        try await explore(runs: 20) {
            let (count, done) = (Locked(0), DispatchSemaphore(value: 0))
            Thread.detachNewThread {
                for _ in 0..<50 { count.add(1) }
                done.signal()
            }
            try co_group { group in
                for _ in 0..<2 { try group.launch { for _ in 0..<25 { count.add(1) } } }
            }
            #expect(done.wait(timeout: .now() + 60) == .success && count.value == 100)
        }
    }

    @Test func realTaskThatARunWakesStaysReal() async throws {
        let (stream, feed) = AsyncStream.makeStream(of: Int.self)
        let real = Task { await stream.map { _ in Date() }.reduce(Date.distantFuture, min) }
        try await exploreAsync(runs: 50) { feed.yield(1) }
        feed.finish()
        #expect(try await withAsyncWatchdog { await real.value }.timeIntervalSinceReferenceDate > 1e8)
    }
}
