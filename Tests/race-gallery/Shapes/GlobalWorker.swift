/// Correct: a lazily made global starts one worker Task, which every run then needs.
enum GlobalWorker {
    final class Worker: Sendable {
        let inbox: AsyncStream<CheckedContinuation<Void, Never>>.Continuation
        init() {
            let (requests, inbox) = AsyncStream<CheckedContinuation<Void, Never>>.makeStream()
            self.inbox = inbox
            Task { for await request in requests { request.resume() } }
        }
        deinit { inbox.finish() }
        func ask() async { await withCheckedContinuation { inbox.yield($0) } }
    }
    static let shared = Worker()
    static func body() async throws { await shared.ask() }
}
