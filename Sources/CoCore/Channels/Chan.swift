import CCoCore

/// A queue of elements between coroutines, Tasks and threads. Waiters are served first in, first out.
///
/// No element is lost: a call that throws did nothing, and one that did its work returns normally.
/// Sendable because the engine does the locking and each element has one owner at a time.
public final class Chan<Element>: Sequence, CoCancellable, @unchecked Sendable {
    /// A buffer that never makes a sender wait.
    public enum Buffer: Sendable {
        /// It grows as needed.
        case unbounded
        /// It keeps the newest element only.
        case latest
    }

    /// Receives until the channel is closed and drained, or the coroutine is cancelled.
    public struct Iterator: IteratorProtocol {
        @usableFromInline let channel: Chan

        @inlinable
        init(_ channel: Chan) {
            self.channel = channel
        }

        /// Suspends the calling coroutine for the next element. Nil at the end; and after an error or a
        /// cancellation, which is left pending for the next suspending call to throw.
        @inlinable
        public mutating func next() -> Element? {
            do {
                return try channel.receiveUnlessEnded()
            } catch {
                Coroutine.endLoop(with: error)
                return nil
            }
        }
    }

    @usableFromInline let raw: OpaquePointer

    /// Creates a channel that buffers up to `capacity` elements; with 0, a sender waits for a receiver.
    /// Any code may call it. A negative capacity stops the program.
    @inlinable
    public init(capacity: Int = 0) {
        guard capacity >= 0 else { refuseCapacity(capacity) }
        var element: cco_element = cco_element(for: Element.self)
        raw = cco_channel_create_typed(&element, capacity, false)
    }

    /// Creates a channel whose senders never wait. Any code may call it.
    @inlinable
    public init(_ buffer: Buffer) {
        var element: cco_element = cco_element(for: Element.self)
        let unbounded: Int = Int(bitPattern: .max)
        raw = cco_channel_create_typed(&element, buffer == .latest ? 1 : unbounded, buffer == .latest)
    }

    @inlinable
    deinit {
        cco_channel_abandon(raw)
    }

    /// Suspends the calling coroutine until there is room or a receiver. If it is cancelled, nothing is sent.
    /// Once the channel is closed it throws ``CoError/closed``.
    @inlinable
    public func send(_ element: sending Element) throws {
        try give(element, cco_channel_send).check()
    }

    /// Suspends the calling coroutine until there is an element. If it is cancelled, it has taken none.
    /// Once the channel is closed and drained it throws the error that it was closed with, or ``CoError/closed``.
    @inlinable
    public func receive() throws -> sending Element {
        guard let element = try receiveUnlessEnded() else { throw CoError.closed }
        return handedOver(element)
    }

    /// Sends if that needs no wait, and returns whether it did. Any code may call it, cancelled or not.
    @inlinable @discardableResult
    public func trySend(_ element: sending Element) -> Bool {
        give(element, cco_channel_try_send).succeeded
    }

    /// Receives if that needs no wait. Any code may call it, cancelled or not.
    @inlinable
    public func tryReceive() -> sending Element? {
        handedOver(take(cco_channel_try_receive).element)
    }

    /// Suspends the calling coroutine for one element, as ``receive()`` does, and then takes all that are there.
    public func receiveAll() throws -> [Element] {
        var elements: [Element] = [try receive()]
        // Counted first, or a fast sender could keep this going for ever.
        for _ in 0..<cco_channel_count(raw, true) {
            guard let element = tryReceive() else { break }
            elements.append(element)
        }
        return elements
    }

    /// Suspends the calling coroutine for `count` elements. If the channel closes or the caller is cancelled midway, it
    /// returns those that it has, and the next call throws. A negative count throws ``CoError/misuse``.
    public func receive(count: Int) throws -> [Element] {
        var isFirst: Bool = true
        return try gather(
            count,
            next: {
                // Later ones leave the channel's error untouched, for the next call to throw.
                exchange(&isFirst, with: false) ? try receive() : take(cco_channel_receive).element
            }, putOff: { _ in })
    }

    /// Closes it: buffered elements can still be received, and after them, as for senders, it is ``CoError/closed``.
    /// Any code may call it, and it never suspends.
    public func close() {
        cco_channel_close(raw)
    }

    /// Closes it so that its receivers get what is buffered and then `error`, unless it is closed already. Senders get
    /// ``CoError/closed``. An error that nobody has received when the channel is released goes to
    /// ``Coroutine/onUnhandledError``. Any code may call it, and it never suspends.
    public func close(throwing error: any Error) {
        let failure: ChannelFailure = ChannelFailure(error)
        if !failure.close(raw) { failure.take() }
    }

    /// Closes it and drops its buffer. Any code may call it, and it never suspends.
    public func cancel() {
        cco_channel_cancel(raw)
    }

    /// Calls back once it is closed and drained, or released, as if outside a coroutine. Any code may call it.
    @preconcurrency
    public func whenComplete(_ callback: @escaping @Sendable () -> Void) {
        Observer().start(cco_case(CCO_CASE_DRAINED, raw)) { _ in callback() }
    }

    /// Whether it has been closed. Any code may read it.
    public var isClosed: Bool { cco_channel_is_closed(raw) }

    /// How many elements it buffers now. Any code may read it.
    public var count: Int { cco_channel_count(raw, false) }

    /// For a `for` loop in a coroutine, which ends when the channel is closed and drained or the coroutine is cancelled.
    @inlinable
    public func makeIterator() -> Iterator {
        Iterator(self)
    }

    /// Calls `body` with each element until the channel is closed and drained, suspending the calling coroutine for them.
    /// Unlike a `for` loop it throws the channel's error, or a cancellation, wherever it is.
    @inlinable
    public func forEach(_ body: (Element) throws -> Void) throws {
        while let element = try receiveUnlessEnded() { try body(element) }
    }

    /// Nil once it is closed without an error, and drained.
    @inlinable @inline(__always)
    func receiveUnlessEnded() throws -> Element? {
        let (element, status): (Element?, cco_status) = take(cco_channel_receive)
        if _slowPath(!status.succeeded) { try checkEnd(status) }
        return element
    }

    /// For a receive that got no element. It returns only if the channel has simply ended.
    @usableFromInline
    func checkEnd(_ status: cco_status) throws {
        guard status == CCO_CLOSED else { throw status.error }
        if let failure = withExtendedLifetime(self, { ChannelFailure.take(from: raw) }) { throw failure }
    }

    /// Undoes the latest receives, whose elements nobody has seen.
    func giveBack(_ elements: [Element]) {
        guard !elements.isEmpty else { return }
        let slots: UnsafeMutableBufferPointer<Element> = .allocate(capacity: elements.count)
        defer { slots.deallocate() }
        _ = slots.initialize(fromContentsOf: elements)
        withExtendedLifetime(self) { cco_channel_give_back(raw, slots.baseAddress.unsafelyUnwrapped, slots.count) }
    }

    @inlinable @inline(__always)
    func give(_ element: consuming Element, _ transfer: Transfer) -> cco_status {
        defer { withExtendedLifetime(self) {} }
        return giveElement(element, to: raw, transfer)
    }

    @inlinable @inline(__always)
    func take(_ transfer: Transfer) -> (element: Element?, status: cco_status) {
        defer { withExtendedLifetime(self) {} }
        return takeElement(from: raw, transfer)
    }
}

@usableFromInline
func refuseCapacity(_ capacity: Int) -> Never {
    fatalError("A capacity cannot be negative, but is \(capacity); use 0 to make each sender wait for a receiver")
}

/// Takes up to `count` elements. An error that comes after the first is given to `putOff` instead of being thrown.
func gather<Element>(_ count: Int, next: () throws -> Element?, putOff: (any Error) -> Void) throws -> [Element] {
    guard count >= 0 else { throw CoError.misuse.because("a count cannot be negative, but is \(count)") }
    if count == 0 { try cco_checkpoint().check() }
    var elements: [Element] = []
    do {
        while elements.count < count, let element = try next() { elements.append(element) }
    } catch {
        if elements.isEmpty { throw error }
        putOff(error)
    }
    return elements
}
