import Foundation
import FoundationNetworking
import SwiftCoroutine
import TestSupport
import Testing

/// Answers with the request's path, fails for `/broken` and never answers `/silent`.
private final class StubProtocol: URLProtocol {
    static let started = CoPromise<Void>()
    static let stopped = CoPromise<Void>()

    static func session() -> URLSession {
        let configuration = URLSessionConfiguration.ephemeral
        configuration.protocolClasses = [StubProtocol.self]
        return URLSession(configuration: configuration)
    }

    override class func canInit(with request: URLRequest) -> Bool { true }
    override class func canonicalRequest(for request: URLRequest) -> URLRequest { request }

    override func startLoading() {
        let url = request.url!
        if url.path == "/silent" { return Self.started.success(()) }
        if url.path == "/broken" {
            return client!.urlProtocol(self, didFailWithError: URLError(.networkConnectionLost))
        }
        let response = HTTPURLResponse(url: url, statusCode: 200, httpVersion: nil, headerFields: nil)!
        client?.urlProtocol(self, didReceive: response, cacheStoragePolicy: .notAllowed)
        client?.urlProtocol(self, didLoad: Data(url.path.utf8))
        client?.urlProtocolDidFinishLoading(self)
    }

    override func stopLoading() {
        if request.url?.path == "/silent" { Self.stopped.success(()) }
    }
}

private func stubURL(_ path: String) -> URL { URL(string: "stub://localhost/\(path)")! }

private class CountingScheduler: CoroutineScheduler {
    let queue = DispatchQueue(label: "own")
    var tasks = 0

    func scheduleTask(_ task: @escaping () -> Void) {
        queue.async {
            self.tasks += 1
            task()
        }
    }
}

private class Download: CoCancellable {
    var isCanceled = false
    var completion: (() -> Void)?

    func cancel() { isCanceled = true }
    func whenComplete(_ callback: @escaping () -> Void) { completion = callback }
}

/// Programs of the kinds that SwiftCoroutine's users write, in Swift 5 mode.
@Suite struct ProgramTests {
    @Test func downloadsAndThenProcessesOnAnotherQueue() async throws {
        try await onQueue { home throws in
            let worker = DispatchQueue(label: "worker")
            let (data, response) = try StubProtocol.session().dataTaskFuture(for: stubURL("picture")).await()
            let text: String = try worker.await {
                dispatchPrecondition(condition: .onQueue(worker))
                return String(decoding: data, as: UTF8.self).uppercased()
            }
            dispatchPrecondition(condition: .onQueue(home))
            #expect(text == "/PICTURE")
            #expect((response as? HTTPURLResponse)?.statusCode == 200)
        }
    }

    @Test func downloadReportsFailureAndStopsWhenCanceled() async throws {
        try await onQueue { _ throws in
            let session = StubProtocol.session()
            let broken = session.dataTaskFuture(for: URLRequest(url: stubURL("broken"))).map { $0.data }
            #expect(throws: URLError.self) { try broken.await() }

            let silent = session.dataTaskFuture(for: stubURL("silent"))
            try StubProtocol.started.await()
            silent.cancel()
            #expect(silent.isCanceled)
            try StubProtocol.stopped.await()
        }
    }

    @Test func runsOnASchedulerOfOnesOwn() async throws {
        try await onQueue { _ throws in
            let own = CountingScheduler()
            let scheduler: CoroutineScheduler = own
            let tasks = scheduler.coroutineFuture { () -> Int in
                try Coroutine.delay(.milliseconds(1))
                return own.tasks
            }
            #expect(try tasks.await() == 2)
            #expect(try scheduler.await { own.tasks } == 3)
        }
    }

    @Test func awaitsTwoFuturesThatRunTogether() async throws {
        try await onQueue { _ throws in
            let meeting = CoChannel<Int>(bufferType: .none)
            let first: CoFuture<Int> = DispatchQueue.global().coroutineFuture { try meeting.awaitReceive() }
            let second: CoFuture<Int> = DispatchQueue.global().coroutineFuture {
                try meeting.awaitSend(5)
                return 6
            }
            #expect(try first.await() + second.await() == 11)
        }
    }

    @Test func sumsAnArrayOfFutures() async throws {
        try await onQueue { _ throws in
            let futures = (1...100).map { number in DispatchQueue.global().coroutineFuture { number } }
            #expect(try futures.reduce(0) { try $0 + $1.await() } == 5050)
            #expect(Set(futures + futures).count == 100)
        }
    }

    @Test func producerAndConsumerShareAChannelOfCapacityOne() async throws {
        try await onQueue { _ throws in
            let channel = CoChannel<Int>(capacity: 1)
            DispatchQueue.global().startCoroutine {
                for number in 0..<1000 { try channel.awaitSend(number) }
                channel.close()
            }
            var received: [Int] = []
            for number in channel.makeIterator() { received.append(number) }
            #expect(received == Array(0..<1000))
        }
    }

    @Test func releasingAnObjectCancelsTheWorkInItsScope() async throws {
        final class Screen { let scope = CoScope() }
        try await onQueue { queue throws in
            var screen: Screen? = Screen()
            let ended = CoPromise<Void>()
            let promise = CoPromise<Int>()
            let channel = CoChannel<Int>()
            let download = Download()
            queue.startCoroutine(in: screen?.scope) { ended.complete(with: Result { try Coroutine.delay(.never) }) }
            promise.map { $0 + 1 }.added(to: screen!.scope)
            screen?.scope.add(channel.map(String.init))
            screen?.scope.add(download as CoCancellable)
            try drain(queue)
            screen = nil
            #expect(throws: CoroutineError.canceled) { try ended.await() }
            #expect(promise.isCanceled && channel.isCanceled && download.isCanceled)
        }
    }

    @Test func scopeForgetsFinishedMembers() {
        let scope = CoScope()
        var completions = 0
        scope.whenComplete { completions += 1 }
        let download = Download().added(to: scope)
        let promise = CoPromise<Int>()
        scope.add(promise)
        promise.success(1)
        #expect(!scope.isEmpty)
        download.completion?()
        #expect(scope.isEmpty && !scope.isCanceled)
        scope.cancel()
        #expect(scope.isCanceled && completions == 1 && !download.isCanceled)
        scope.add(download)
        #expect(download.isCanceled)
    }

    @Test func actorKeepsItsStateToItself() async throws {
        enum Request {
            case increment
            case read(CoPromise<Int>)
        }
        try await onQueue { _ throws in
            let counter = DispatchQueue.global().actor(of: Request.self) { receiver in
                var count = 0
                for request in receiver.makeIterator() {
                    switch request {
                    case .increment: count += 1
                    case .read(let promise): promise.success(count)
                    }
                }
            }
            DispatchQueue.concurrentPerform(iterations: 1000) { _ in counter.offer(.increment) }
            let count = CoPromise<Int>()
            counter.offer(.read(count))
            #expect(try count.await() == 1000)
            counter.close()
        }
    }

    @Test func launchingCallsWorkAsFunctionValues() async throws {
        try await onQueue { queue throws in
            let jobs: [() throws -> Int] = [{ 1 }, { 2 }]
            let futures = jobs.map(queue.coroutineFuture) + jobs.map(CoFuture.init(task:))
            #expect(try futures.map { try $0.await() } == [1, 2, 1, 2])
            var runs = 0
            let chores: [() throws -> Void] = [{ runs += 1 }]
            chores.forEach(Coroutine.start)
            #expect(runs == 1)
        }
    }
}
