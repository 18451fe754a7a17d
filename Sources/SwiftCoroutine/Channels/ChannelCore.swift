/// What both ends of a channel can ask, whatever the type of the elements that they see.
protocol ChannelControl: CoCancellable {
    /// Nil if it is conflated.
    var capacity: Int? { get }
    var count: Int { get }
    var ending: Guarded<CoChannelError?> { get }
}

/// A `Chan` that knows whether it was closed or cancelled. Every end holds it, and no callback does, so releasing the
/// last end cancels it and releases the callbacks. Sendable because `chan` and `ending` each have a lock.
@usableFromInline
final class ChannelCore<Element>: ChannelControl, @unchecked Sendable {
    @usableFromInline let chan: Chan<Element>
    let capacity: Int?
    /// Set before `chan` is shut, so whoever that wakes can read it.
    let ending: Guarded<CoChannelError?> = Guarded(nil)

    init(capacity: Int?) {
        self.capacity = capacity
        chan = capacity.map { $0 == .max ? Chan(.unbounded) : Chan(capacity: $0) } ?? Chan(.latest)
    }

    deinit {
        end(as: .canceled)
        chan.cancel()
    }

    var count: Int { chan.count }

    func close() -> Bool {
        defer { chan.close() }
        return end(as: .closed)
    }

    @usableFromInline
    func cancel() {
        ending.withLock { $0 = .canceled }
        chan.cancel()
    }

    @usableFromInline
    func whenComplete(_ callback: @escaping @Sendable () -> Void) {
        chan.whenComplete(callback)
    }

    @inlinable
    func awaitSend(_ element: Element) throws {
        do {
            try chan.send(handedOver(element))
        } catch {
            throw explain(error)
        }
    }

    @inlinable
    func awaitReceive() throws -> Element {
        do {
            return try chan.receive()
        } catch {
            throw explain(error)
        }
    }

    func offer(_ element: Element) -> Bool {
        chan.trySend(handedOver(element))
    }

    func send(whenReady future: CoFuture<Element>) {
        future.whenSuccess { [weak self] element in self?.chan.send(element, through: Observer()) { _ in } }
    }

    /// The next element for a loop, which outside a coroutine ends where it would have to wait.
    func next() -> Element? {
        guard Coroutine.isInsideCoroutine else { return chan.tryReceive() }
        var iterator: Chan<Element>.Iterator = chan.makeIterator()
        return withExtendedLifetime(self) { iterator.next() }
    }

    @usableFromInline
    func explain(_ error: any Error) -> any Error {
        CoError.closed ~= error ? ending.withLock { $0 } ?? .closed : translated(error)
    }

    /// Returns whether it was open.
    @discardableResult
    private func end(as reason: CoChannelError) -> Bool {
        ending.withLock { ending in
            defer { ending = ending ?? reason }
            return ending == nil
        }
    }
}
