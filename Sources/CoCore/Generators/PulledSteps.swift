import CCoCore

/// The steps of a generator that has no stack: each is a call in the consumer.
@usableFromInline
final class PulledSteps<Element>: PullCore {
    /// Elements that are pulled and not yet handed out, the next one last. Only the consumer uses it.
    @usableFromInline @exclusivity(unchecked) var stock: [Element] = []
    /// Gives what a pull would, if that takes no wait. It saves the cost of a pull, and is kept after the end.
    @usableFromInline let atHand: (() -> Element?)?

    /// `pull` gives what `store` then puts in the stock, or nil at the end.
    @inlinable @inline(__always)
    init<Pulled>(
        _ pull: @escaping () throws -> Pulled?, store: @escaping (consuming Pulled, inout [Element]) -> Void,
        atHand: (() -> Element?)? = nil, cleanUp: (() -> Void)?
    ) {
        self.atHand = atHand
        super.init(cleanUp: cleanUp) { core in
            let steps: PulledSteps = unsafeDowncast(core, to: PulledSteps.self)
            while steps.stock.isEmpty, let pulled = try handingOn(pull) { store(consume pulled, &steps.stock) }
            return !steps.stock.isEmpty
        }
    }

    /// `pull` gives one element at a time.
    @inlinable @inline(__always)
    convenience init(
        _ pull: @escaping () throws -> Element?, atHand: (() -> Element?)? = nil, cleanUp: (() -> Void)?
    ) {
        self.init(pull, store: { $1.append($0) }, atHand: atHand, cleanUp: cleanUp)
    }

    @inlinable @inline(__always)
    func next() throws -> Element? {
        let status: cco_status = cco_pull_check(raw)
        if _fastPath(status.succeeded) {
            if let element = stock.popLast() ?? atHand?() { return element }
        } else if status != CCO_CLOSED {
            throw status.error
        }
        return try restock() ? stock.removeLast() : nil
    }
}

/// All of such a generator that does not depend on its element's type.
@usableFromInline
class PullCore {
    private struct Source {
        /// Returns false at the end.
        let restock: (PullCore) throws -> Bool
        let cleanUp: (() -> Void)?
    }

    @usableFromInline let raw: OpaquePointer = cco_pull_create()
    /// Nil once the generator has ended. It is guarded because any thread may cancel.
    private let source: Guarded<Source?>
    /// What a pull threw, until a `next` has rethrown it.
    final var failure: (any Error)?

    @usableFromInline
    init(cleanUp: (() -> Void)?, restock: @escaping (PullCore) throws -> Bool) {
        source = Guarded(Source(restock: restock, cleanUp: cleanUp))
    }

    deinit {
        end()
        cco_pull_free(raw)
        if let failure { Coroutine.reportOvertaken(failure) }
    }

    final var isCancelled: Bool { cco_pull_is_cancelled(raw) }

    final var isFinished: Bool { source.withLock { $0 == nil } }

    final func cancel() {
        if cco_pull_cancel(raw) { end() }
    }

    /// Returns whether there is an element to hand out.
    @usableFromInline
    final func restock() throws -> Bool {
        if let failure = failure.take() { throw failure }
        let entry: cco_status = cco_pull_enter(raw)
        if entry == CCO_CLOSED { return false }
        try entry.check()
        let outcome: Result<Bool, any Error> = Result { try source.withLock { $0 }?.restock(self) ?? false }
        let wasCancelled: Bool = cco_pull_leave(raw)
        if wasCancelled { end() }
        switch outcome {
        case .success(let hasElement):
            if !hasElement { end() }
            return hasElement
        case .failure(let error):
            // These two say something of the consumer and nothing of the source, which therefore lives on.
            if (error is CancellationError && co_isCancelled()) || CoError.outsideCoroutine ~= error { throw error }
            end()
            if error is CancellationError && wasCancelled { return false }
            throw error
        }
    }

    /// The closures are released here too, and with them whatever they hold.
    private func end() {
        source.withLock { $0.take() }?.cleanUp?()
    }
}
