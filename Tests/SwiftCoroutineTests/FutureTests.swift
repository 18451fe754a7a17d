import Foundation
import SwiftCoroutine
import TestSupport
import Testing

@Suite struct FutureTests {
    @Test func firstCompletionWins() {
        let promise = CoPromise<Int>()
        promise.complete(with: Result<Int, Failure>.success(1))
        promise.complete(with: .success(2))
        promise.fail(Failure())
        promise.cancel()
        #expect(promise.value == 1 && !promise.isCanceled)

        let follower = CoPromise<Int>()
        follower.complete(with: promise)
        #expect(follower.value == 1)
        #expect(CoFuture<Int> { complete in complete(.success(3)) }.value == 3)
        #expect(CoPromise<Int?>(result: .success(nil)).value == .some(nil))
    }

    @Test(arguments: [true, false])
    func callbacksHearWhatTheyAskedFor(isCompleteFirst: Bool) {
        func log(for result: Result<Int, Error>) -> [String] {
            var log: [String] = []
            let promise = CoPromise<Int>()
            if isCompleteFirst { promise.complete(with: result) }
            promise.whenSuccess { log.append("success \($0)") }
            promise.whenFailure { _ in log.append("failure") }
            promise.whenCanceled { log.append("canceled") }
            promise.whenComplete { _ in log.append("result") }
            promise.whenComplete { log.append("complete") }
            promise.complete(with: result)
            return log
        }
        #expect(log(for: .success(1)) == ["success 1", "result", "complete"])
        #expect(log(for: .failure(Failure())) == ["failure", "result", "complete"])
        #expect(log(for: .failure(CoFutureError.canceled)) == ["failure", "canceled", "result", "complete"])
    }

    @Test func transformsPassValuesAndErrorsOn() {
        let failure = Failure()
        let good = CoFuture(result: .success(1))
        let bad = good.map { _ -> Int in throw failure }
        #expect(bad.map { $0 + 1 }.flatMap { _ in good }.error as? Failure == failure)
        #expect(bad.recover { _ in 2 }.value == 2)
        #expect(bad.flatMapError { _ in good }.value == 1)
        #expect(bad.flatMapResult { _ in good }.value == 1)
        #expect(good.recover { _ in 2 }.flatMapError { _ in bad }.mapResult { $0.map(String.init) }.value == "1")
    }

    @Test func cancelingAMappedFutureCancelsItsRootAndSiblings() {
        let root = CoPromise<Int>()
        let sibling = root.map { $0 + 1 }
        let recovered = root.map { $0 * 2 }.recover { _ in -1 }
        recovered.cancel()
        #expect(root.isCanceled && sibling.isCanceled)
        #expect(recovered.value == -1)
    }

    @Test func cancelingAFlatMapReachesItsSecondStage() {
        let (first, second) = (CoPromise<Int>(), CoPromise<Int>())
        let chain = first.flatMap { _ in second.map { $0 } }.map { $0 }
        first.success(1)
        chain.cancel()
        #expect(second.isCanceled && chain.isCanceled)
    }

    @Test func cancelThatRacesWithTheFirstStageStillEndsTheChain() async throws {
        try await withWatchdog {
            for _ in 0..<2000 {
                let (first, second) = (CoPromise<Int>(), CoPromise<Int>())
                let chain = first.flatMap { _ in second }
                DispatchQueue.concurrentPerform(iterations: 2) { $0 == 0 ? first.success(1) : chain.cancel() }
                try #require(chain.isCanceled && first.isCanceled != second.isCanceled)
            }
        }
    }

    @Test func flatMapThatWaitsForItselfCanBeCanceled() async throws {
        try await withWatchdog {
            let first = CoPromise<Int>()
            var chain: CoFuture<Int>!
            chain = first.flatMap { _ in chain }
            first.success(1)
            chain.cancel()
            #expect(chain.isCanceled)
        }
    }

    @Test func timeoutLeavesTheFuturePending() async throws {
        try await onQueue { queue throws in
            let promise = CoPromise<Int>()
            for timeout: DispatchTimeInterval in [.seconds(-1), .nanoseconds(0), .microseconds(500)] {
                #expect(throws: CoFutureError.timeout) { try promise.await(timeout: timeout) }
            }
            queue.async { promise.success(1) }
            #expect(try promise.await(timeout: .seconds(.max)) == 1)
        }
    }

    @Test func promiseReleasedWhilePendingCancelsItsObservers() {
        var promise: CoPromise<Int>? = CoPromise()
        var heard: Error?
        promise?.whenFailure { heard = $0 }
        let mapped = promise!.map { $0 }
        let waiter = CoFuture { try mapped.await() }
        promise = nil
        #expect(heard as? CoFutureError == .canceled)
        #expect(mapped.isCanceled && waiter.isCanceled)
    }

    @Test(arguments: ["succeed", "cancel", "release"])
    func callbacksAndMappedValuesAreReleased(ending: String) {
        var promise: CoPromise<Int>? = CoPromise()
        weak var captured: Token?
        weak var mapped: CoFuture<Token>?
        do {
            let token = Token()
            captured = token
            promise?.whenSuccess { _ in _ = token }
            mapped = promise?.map { _ in token }.flatMap { CoFuture(result: .success($0)) }
        }
        #expect(captured != nil && mapped != nil)
        switch ending {
        case "succeed": promise?.success(1)
        case "cancel": mapped?.cancel()
        default: promise = nil
        }
        #expect(captured == nil && mapped == nil)
        withExtendedLifetime(promise) {}
    }

    @Test(arguments: ["succeed", "cancel", "release"])
    func chainOfAHundredThousandMapsNeedsNoDeepStack(ending: String) async throws {
        try await onQueue { _ throws in
            var root: CoPromise<Int>? = CoPromise()
            var last: CoFuture<Int> = root!
            for _ in 0..<100_000 { last = last.map { $0 + 1 } }
            switch ending {
            case "succeed": root?.success(0)
            case "cancel": last.cancel()
            default: root = nil
            }
            withExtendedLifetime(root) { #expect(ending == "succeed" ? last.value == 100_000 : last.isCanceled) }
        }
    }

    @Test func recursiveFlatMapNeedsNoDeepStack() async throws {
        func countDown(_ count: Int) -> CoFuture<Int> {
            let current = CoFuture(result: .success(count))
            return count == 0 ? current : current.flatMap { countDown($0 - 1) }
        }
        try await onQueue { _ throws in #expect(countDown(20_000).value == 0) }
    }
}
