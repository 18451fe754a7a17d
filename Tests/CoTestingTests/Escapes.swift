import CoTesting
import Foundation
import TestSupport
import Testing

private actor OnItsOwnQueue {
    private final class Executor: SerialExecutor {
        func enqueue(_ job: consuming ExecutorJob) {
            let job = UnownedJob(job)
            DispatchQueue.global().async { job.runSynchronously(on: self.asUnownedSerialExecutor()) }
        }
    }

    private let executor = Executor()
    nonisolated var unownedExecutor: UnownedSerialExecutor { executor.asUnownedSerialExecutor() }

    func visit() {}
}

@Suite struct Escapes {
    private static let ways: [String: @Sendable (_ done: @escaping @Sendable () -> Void) -> Void] = [
        "DispatchQueue \"worker\"": { DispatchQueue(label: "worker").async(execute: $0) },
        "DispatchQueue \"later\"": { DispatchQueue(label: "later").asyncAfter(deadline: .now() + 3600, execute: $0) },
        "a real thread": { Thread.detachNewThread($0) },
        "real file \(#filePath)": { done in
            _ = try? String(contentsOfFile: #filePath, encoding: .utf8)
            done()
        },
        "its own executor": { done in
            Task {
                await OnItsOwnQueue().visit()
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

    @Test func realTaskThatARunWakesStaysReal() async throws {
        let (stream, feed) = AsyncStream.makeStream(of: Int.self)
        let real = Task { await stream.map { _ in Date() }.reduce(Date.distantFuture, min) }
        try await exploreAsync(runs: 50) { feed.yield(1) }
        feed.finish()
        #expect(try await withAsyncWatchdog { await real.value }.timeIntervalSinceReferenceDate > 1e8)
    }
}
