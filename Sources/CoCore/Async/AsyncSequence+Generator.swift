import CCoCore

extension AsyncSequence {
    /// The elements, for a coroutine. Each is read by `co_await` when it is asked for, and none ahead.
    ///
    /// A deadline or a cancellation ends only the wait: the read goes on, and the next ``Generator/next()`` gets its
    /// element. Leaving a loop between two elements leaves the rest in the sequence. If the generator is released while a
    /// read is under way, an `AsyncStream` or `AsyncThrowingStream` keeps that read for its next `co_elements`. Any other
    /// sequence has it cancelled, as in async code.
    public var co_elements: Generator<Element> {
        let stream: StreamContext<Self>? = StreamContext(of: self)
        var reader: AsyncReader<Self>?
        let steps: PulledSteps<Element> = PulledSteps(
            {
                if reader == nil { reader = stream?.takeLeftRead() ?? AsyncReader(stream?.copyThatDoesNotOwn ?? self) }
                return try reader?.next()
            },
            cleanUp: {
                guard let reader else { return }
                if let stream, reader.isReading { stream.leave(reader) } else { reader.stop() }
            })
        return Generator(steps)
    }
}

/// Reads in a coroutine of its own, which its consumer's cancellation does not reach. An async sequence ends for good
/// when its reader is cancelled, and would then pass for complete.
final class AsyncReader<Source: AsyncSequence> {
    private let source: Source
    /// The reading coroutine's while `isReading`, and otherwise the consumer's.
    private var iterator: Source.AsyncIterator?
    private(set) var isReading: Bool = false
    private var reader: (coroutine: Coroutine, requests: Chan<Void>)?
    private let results: Chan<Result<Source.Element?, any Error>> = Chan(capacity: 1)
    private let hasFoundEnd: Guarded<Bool> = Guarded(false)

    init(_ source: Source) {
        self.source = source
    }

    deinit {
        guard case .failure(let error)? = results.tryReceive(), !(CoError.abandoned ~= error) else { return }
        Coroutine.reportOvertaken(error)
    }

    func next() throws -> Source.Element? {
        if !isReading {
            try cco_check_may_wait().check()
            if iterator == nil { iterator = source.makeAsyncIterator() }
            isReading = true
            // A reader ends with its scheduler, which the generator may outlive.
            if reader?.requests.trySend(()) != true { startReader() }
        }
        let result: Result<Source.Element?, any Error> = try results.receive()
        isReading = false
        return try result.get()
    }

    /// Lets the reading coroutine end after the read that is under way. If that read finds the end of the sequence, which
    /// another would find too, it calls `atEnd`.
    func retire(atEnd: @escaping @Sendable () -> Void) {
        guard let (coroutine, requests) = reader.take() else { return }
        requests.close()
        coroutine.whenComplete { [hasFoundEnd] in
            if hasFoundEnd.withLock({ $0 }) { atEnd() }
        }
    }

    /// Where it cannot wait, a read that is under way ends by itself.
    func stop() {
        guard let coroutine = reader.take()?.coroutine else { return }
        coroutine.cancel()
        if isReading { co_shield { try? coroutine.join() } } else { iterator = nil }
    }

    private func startReader() {
        let requests: Chan<Void> = Chan(capacity: 1)
        nameWaits(on: requests.raw, send: "", receive: "the consumer of its async sequence")
        nameWaits(on: results.raw, send: "", receive: "an async sequence's next element")
        requests.trySend(())
        let coroutine: Coroutine = Launch(isDetached: true).start(
            on: nil, name: "co_elements",
            .managed { [weak self, results] _, refusal in
                while refusal == nil, (try? requests.receive()) != nil, let self {
                    results.trySend(handedOver(Result(catching: read)))
                }
                requests.close()
                if requests.tryReceive() != nil { results.trySend(.failure(refusal ?? Self.interruption)) }
            })
        reader = (coroutine, requests)
    }

    private func read() throws -> Source.Element? {
        do {
            let element: Source.Element? = try co_await { try await iterator?.next(isolation: nil) }
            if let element { return element }
            try co_checkCancellation()
            hasFoundEnd.withLock { $0 = true }
            return nil
        } catch is CancellationError where co_isCancelled() {
            throw Self.interruption
        }
    }

    private static var interruption: CoError {
        .abandoned.because("the scheduler that was reading this async sequence has ended")
    }
}
