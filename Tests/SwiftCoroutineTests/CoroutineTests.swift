import Foundation
import SwiftCoroutine
import TestSupport
import Testing

@Suite struct CoroutineTests {
    @Test func awaitsCallbacksOfZeroToThreeValues() async throws {
        func load(completion: @escaping (Data?, Int, Error?) -> Void) { completion(nil, 3, nil) }
        try await onQueue { queue throws in
            try Coroutine.await { done in queue.async { done() } }
            let one: Int = try Coroutine.await { done in queue.async { done(1) } }
            let (two, name): (Int, String) = try Coroutine.await { $0(2, "two") }
            let (_, three, _) = try Coroutine.await { load(completion: $0) }
            let four = try Coroutine.await(load).1 + 1
            #expect([one, two, three, four] == [1, 2, 3, 4] && name == "two")
        }
    }

    @Test func infersTheValuesFromAnAnnotatedCallback() async throws {
        try await onQueue { _ throws in
            let one = try Coroutine.await { (done: @escaping (Int) -> Void) in done(1) }
            let pair = try Coroutine.await { (done: (Int, Token?) -> Void) in done(2, nil) }
            let result = try Coroutine.await { (done: @escaping (Result<Int, Failure>) -> Void) in done(.success(3)) }
            #expect([one, pair.0] == [1, 2] && result == .success(3))
        }
    }

    @Test func secondCallOfACallbackIsIgnored() async throws {
        try await onQueue { _ throws in
            let value: Int = try Coroutine.await { done in [1, 2].forEach(done) }
            #expect(value == 1)
        }
    }

    @Test func awaitsInsideTheCallbackOfAwait() async throws {
        try await onQueue { queue throws in
            let value: Int? = try Coroutine.await { done in done(try? queue.coroutineFuture { 7 }.await()) }
            #expect(value == 7)
        }
    }

    @Test func startsInlineAndResumesOnTheWakersThread() {
        let promise = CoPromise<Int>()
        var log: [Int] = []
        Coroutine.start {
            log.append(Coroutine.isInsideCoroutine ? 1 : 0)
            log.append(try promise.await())
        }
        let doubled = CoFuture { try promise.await() * 2 }
        #expect(log == [1] && doubled.result == nil && !Coroutine.isInsideCoroutine)
        promise.success(2)
        #expect(log == [1, 2] && doubled.value == 4)
    }

    @Test(arguments: [false, true])
    func inlineCoroutineThatBlocksAfterATimerHoldsUpNoOtherTimer(timesOut: Bool) async throws {
        try await onQueue { _ throws in
            let release = DispatchSemaphore(value: 0)
            let isBlocking = CoPromise<Void>()
            let blocker = CoFuture { () -> DispatchTimeoutResult in
                if timesOut {
                    _ = try? CoPromise<Int>().await(timeout: .milliseconds(1))
                } else {
                    try Coroutine.delay(.milliseconds(1))
                }
                isBlocking.success(())
                return release.wait(timeout: .now() + 30)
            }
            try isBlocking.await()
            try Coroutine.delay(.milliseconds(1))
            release.signal()
            #expect(try blocker.await() == .success)
        }
    }

    @Test func outsideACoroutineOnlyWhatIsReadySucceeds() throws {
        let outside = CoroutineError.calledOutsideCoroutine
        let channel = CoChannel<Int>(capacity: 1)
        #expect(throws: outside) { try channel.awaitReceive() }
        try channel.awaitSend(1)
        #expect(throws: outside) { try channel.awaitSend(2) }
        #expect(try channel.awaitReceive() == 1)
        #expect(try CoFuture(result: .success(1)).await(timeout: .seconds(0)) == 1)
        #expect(throws: outside) { try CoPromise<Int>().await() }
        #expect(throws: outside) { try CoPromise<Int>().await(timeout: .seconds(0)) }
        #expect(throws: outside) { try Coroutine.delay(.seconds(1)) }
        #expect(throws: outside) { try Coroutine.await { (_: @escaping () -> Void) in } }
        #expect(throws: outside) { try DispatchQueue.global().await { 1 } }
    }

    @Test func canceledCoroutineCannotSuspendButReadsCompleteFutures() {
        let pending = CoPromise<Int>()
        var errors: [CoroutineError?] = []
        var ready: Int?
        let waits: [() throws -> Void] = [
            { _ = try pending.await() }, { _ = try pending.await(timeout: .never) },
            { try Coroutine.delay(.seconds(1)) }, { try Coroutine.await { (done: @escaping () -> Void) in done() } },
            { try DispatchQueue.global().await {} }, { _ = try CoChannel<Int>().awaitReceive() },
        ]
        let future = CoFuture {
            for wait in waits {
                do { try wait() } catch { errors.append(error as? CoroutineError) }
            }
            ready = try CoFuture(result: .success(1)).await()
        }
        future.cancel()
        #expect(errors == Array(repeating: .canceled, count: waits.count))
        #expect(ready == 1 && pending.result == nil && future.isCanceled)
    }

    @Test func errorFromAVisitComesOutUnchanged() async throws {
        try await onQueue { _ throws in
            #expect(throws: CancellationError.self) { try DispatchQueue.global().await { throw CancellationError() } }
        }
    }

    @Test func coroutinesHaveNoParent() {
        let promise = CoPromise<Int>()
        var inner: CoFuture<Int>?
        let outer = CoFuture {
            inner = CoFuture { try promise.await() }
            try Coroutine.delay(.never)
        }
        outer.cancel()
        promise.success(1)
        #expect(inner?.value == 1)
    }

    @Test func bodyCanceledBeforeItStartsNeverRuns() async throws {
        try await onQueue { queue throws in
            var runs = 0
            let scope = CoScope()
            scope.cancel()
            queue.startCoroutine(in: scope) { runs += 1 }
            queue.coroutineFuture { runs += 1 }.cancel()
            queue.actor(of: Int.self) { _ in runs += 1 }.cancel()
            try drain(queue)
            #expect(runs == 0)
        }
    }

    @Test func cancelingAnActorsChannelCancelsItsCoroutine() async throws {
        try await onQueue { queue throws in
            let ended = CoPromise<Void>()
            let sender: CoChannel<Int>.Sender = queue.actor(bufferType: .conflated) { _ in
                ended.complete(with: Result { try Coroutine.delay(.never) })
            }
            try drain(queue)
            sender.cancel()
            #expect(throws: CoroutineError.canceled) { try ended.await() }
        }
    }

    @Test func errorThatNobodyReadsIsReportedOnce() async throws {
        _ = reports
        try await onQueue { queue throws in
            let failures = (0..<5).map { _ in Failure() }
            queue.startCoroutine { throw failures[0] }
            _ = queue.actor(of: Int.self) { _ in throw failures[1] }
            queue.coroutineFuture { throw failures[2] }.map { 1 }.whenSuccess { _ in }
            CoFuture {
                try? Coroutine.delay(.never)
                throw failures[3]
            }.cancel()
            queue.coroutineFuture { throw failures[4] }.whenFailure { _ in }
            try drain(queue)
            #expect(failures.map { reports.value[$0.id]?.count } == [1, 1, 1, 1, nil])
            #expect(reports.value[failures[0].id]?.first?.contains(#fileID) == true)
        }
    }
}
