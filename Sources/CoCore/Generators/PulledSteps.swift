import CCoCore

/// The steps of a generator that has no stack: each is a call in the consumer.
@usableFromInline
final class PulledSteps<Element> {
    /// Gives the next element, or puts several in its argument, last first. Doing neither ends the generator.
    typealias Pull = (inout [Element]) throws -> Element?

    private struct Source {
        let pull: Pull
        let cleanUp: (() -> Void)?
    }

    @usableFromInline let raw: OpaquePointer = cco_pull_create()
    /// Nil once the generator has ended. It is guarded because any thread may cancel.
    private let source: Guarded<Source?>
    /// Elements that are pulled and not yet handed out, the next one last. Only the consumer uses it.
    @usableFromInline @exclusivity(unchecked) var stock: [Element] = []
    /// What a pull threw, until a `next` has rethrown it.
    var failure: (any Error)?

    init(_ pull: @escaping Pull, cleanUp: (() -> Void)?) {
        source = Guarded(Source(pull: pull, cleanUp: cleanUp))
    }

    deinit {
        end()
        cco_pull_free(raw)
        if let failure { Coroutine.reportOvertaken(failure) }
    }

    var isCancelled: Bool { cco_pull_is_cancelled(raw) }

    var isFinished: Bool { source.withLock { $0 == nil } }

    @inlinable @inline(__always)
    func next() throws -> Element? {
        let status: cco_status = cco_pull_check(raw)
        if status.succeeded && !stock.isEmpty { return stock.removeLast() }
        if status != CCO_CLOSED { try status.check() }
        return try pull()
    }

    func cancel() {
        if cco_pull_cancel(raw) { end() }
    }

    @usableFromInline
    func pull() throws -> Element? {
        if let failure = failure.take() { throw failure }
        let entry: cco_status = cco_pull_enter(raw)
        if entry == CCO_CLOSED { return nil }
        try entry.check()
        var batch: [Element] = []
        let outcome: Result<Element?, any Error> = Result { try handingOn { try source.withLock { $0 }?.pull(&batch) } }
        let wasCancelled: Bool = cco_pull_leave(raw)
        if wasCancelled { end() }
        switch outcome {
        case .success(let element?): return element
        case .success(nil):
            stock = batch
            if stock.isEmpty { end() }
            return stock.popLast()
        case .failure(let error):
            // These two say something of the consumer and nothing of the source, which therefore lives on.
            if (error is CancellationError && co_isCancelled()) || CoError.outsideCoroutine ~= error { throw error }
            end()
            if error is CancellationError && wasCancelled { return nil }
            throw error
        }
    }

    /// The closures are released here too, and with them whatever they hold.
    private func end() {
        source.withLock { $0.take() }?.cleanUp?()
    }
}
