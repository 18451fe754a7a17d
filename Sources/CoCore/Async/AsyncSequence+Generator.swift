import CCoCore

extension AsyncSequence {
    /// The elements, for a coroutine. Each is read by `co_await` when it is asked for, and none ahead.
    ///
    /// A deadline or a cancellation ends only the wait: the read goes on, and the next ``Generator/next()`` gets its
    /// element. Leaving a loop between two elements leaves the rest in the sequence. If the generator is released while a
    /// read is under way, an `AsyncStream` or `AsyncThrowingStream` keeps that read for its next `co_elements`. Any other
    /// sequence has it cancelled, as in async code.
    @inlinable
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
@usableFromInline
final class AsyncReader<Source: AsyncSequence>: ReadingCoroutine {
    @usableFromInline let source: Source
    /// These two are the reading coroutine's while `isReading`, and otherwise the consumer's.
    @usableFromInline @exclusivity(unchecked) var iterator: Source.AsyncIterator?
    @usableFromInline @exclusivity(unchecked) var element: Source.Element?

    @inlinable
    init(_ source: Source) {
        self.source = source
        super.init()
    }

    @inlinable
    func next() throws -> Source.Element? {
        if !isReading {
            try cco_check_may_wait().check()
            if iterator == nil { iterator = source.makeAsyncIterator() }
            request { try unsafeDowncast($0, to: AsyncReader.self).read() }
        }
        try awaitRead()
        return element.take()
    }

    @inlinable
    func read() throws -> Bool {
        element = try co_await { try await iterator?.next(isolation: nil) }
        return element != nil
    }

    /// Where it cannot wait, a read that is under way ends by itself.
    @usableFromInline
    func stop() {
        guard let coroutine = cancel() else { return }
        if isReading { co_shield { try? coroutine.join() } } else { iterator = nil }
    }
}

/// All of that which does not depend on the sequence's type.
@usableFromInline
class ReadingCoroutine {
    /// Returns false at the end of the sequence.
    @usableFromInline typealias Read = (ReadingCoroutine) throws -> Bool

    @usableFromInline @exclusivity(unchecked) final var isReading: Bool = false
    private var running: (coroutine: Coroutine, requests: Chan<Void>)?
    /// How each read has ended.
    private let failures: Chan<(any Error)?> = Chan(capacity: 1)
    private let hasFoundEnd: Guarded<Bool> = Guarded(false)

    @usableFromInline
    init() {}

    deinit {
        guard case let error?? = failures.tryReceive(), !(CoError.abandoned ~= error) else { return }
        Coroutine.reportOvertaken(error)
    }

    @usableFromInline
    final func request(_ read: @escaping Read) {
        isReading = true
        // The coroutine ends with its scheduler, which the generator may outlive.
        if running?.requests.trySend(()) != true { start(read) }
    }

    @usableFromInline
    final func awaitRead() throws {
        let failure: (any Error)? = try failures.receive()
        isReading = false
        if let failure { throw failure }
    }

    /// Lets the coroutine end after the read that is under way. If that read finds the end of the sequence, which
    /// another would find too, it calls `atEnd`.
    final func retire(atEnd: @escaping @Sendable () -> Void) {
        guard let (coroutine, requests) = running.take() else { return }
        requests.close()
        coroutine.whenComplete { [hasFoundEnd] in
            if hasFoundEnd.withLock({ $0 }) { atEnd() }
        }
    }

    /// Returns the coroutine, if there was one.
    final func cancel() -> Coroutine? {
        let coroutine: Coroutine? = running.take()?.coroutine
        coroutine?.cancel()
        return coroutine
    }

    private func start(_ read: @escaping Read) {
        let requests: Chan<Void> = Chan(capacity: 1)
        nameWaits(on: requests.raw, send: "", receive: "the consumer of its async sequence")
        nameWaits(on: failures.raw, send: "", receive: "an async sequence's next element")
        requests.trySend(())
        let coroutine: Coroutine = Launch(isDetached: true).start(
            on: nil, name: "co_elements",
            .managed { [weak self, failures] _, refusal in
                while refusal == nil, (try? requests.receive()) != nil, let self {
                    failures.trySend(failure(of: read))
                }
                requests.close()
                if requests.tryReceive() != nil { failures.trySend(refusal ?? Self.interruption) }
            })
        running = (coroutine, requests)
    }

    private func failure(of read: Read) -> (any Error)? {
        do {
            if try read(self) { return nil }
            try co_checkCancellation()
            hasFoundEnd.withLock { $0 = true }
            return nil
        } catch {
            return error is CancellationError && co_isCancelled() ? Self.interruption : error
        }
    }

    private static var interruption: CoError {
        .abandoned.because("the scheduler that was reading this async sequence has ended")
    }
}
