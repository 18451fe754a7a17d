extension AsyncSequence {
    /// The elements, for a coroutine. Each is pulled by `co_await` when it is asked for.
    ///
    /// Releasing or cancelling the generator releases the iterator, and terminates an `AsyncStream`. Since async sequences
    /// end when they are cancelled, so does this when its consumer is cancelled, or passes a deadline, while it waits.
    public var co_elements: Generator<Element> {
        co_sequence(Element.self) { yield in
            var iterator: AsyncIterator = makeAsyncIterator()
            defer { if co_isCancelled() { (self as? any TerminatedByCancellation)?.terminate() } }
            while let element = try co_await({ try await iterator.next(isolation: nil) }) { try yield(element) }
        }
    }
}

/// A stream that tells its producer to stop only when a reader is cancelled, or its last copy is released.
private protocol TerminatedByCancellation: AsyncSequence {}

extension AsyncStream: TerminatedByCancellation {}
extension AsyncThrowingStream: TerminatedByCancellation {}

extension TerminatedByCancellation {
    func terminate() {
        let last: LastRead = LastRead {
            withUnsafeCurrentTask { $0?.cancel() }
            var iterator: AsyncIterator = makeAsyncIterator()
            _ = try? await iterator.next(isolation: nil)
        }
        outsideCoroutine { _ = Task.immediateDetached { await last.perform() } }
    }
}

/// Sendable because a stream may be read from any thread, and the element, if there is one, is dropped.
private struct LastRead: @unchecked Sendable {
    let perform: () async -> Void
}
