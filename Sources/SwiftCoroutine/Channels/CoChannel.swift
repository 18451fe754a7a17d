/// A queue of elements between coroutines and threads, with all that its ``Sender`` and its ``Receiver`` can do.
///
/// Sendable because both ends are.
public final class CoChannel<Element>: CoChannelEnd<Element>, @unchecked Sendable {
    /// The end that can only send.
    public let sender: Sender
    /// The end that can only receive.
    public let receiver: Receiver

    /// Creates a channel. Any code may call it.
    public init(bufferType type: BufferType = .unlimited) {
        let core: ChannelCore<Element> = ChannelCore(capacity: type.capacity)
        sender = Sender(core: core)
        receiver = Receiver(core: core)
        super.init(core)
    }

    /// Creates a channel that buffers up to `capacity` elements, and none if that is zero or less. Any code may call it.
    public convenience init(capacity: Int) {
        self.init(bufferType: .buffered(capacity: capacity))
    }

    /// Both ends.
    public var pair: (receiver: Receiver, sender: Sender) { (receiver, sender) }

    /// Sends from a coroutine, as ``Sender/awaitSend(_:)`` does. If it is cancelled, nothing is sent.
    @inlinable
    public func awaitSend(_ element: Element) throws {
        try sender.awaitSend(element)
    }

    /// Sends from any code, as ``Sender/offer(_:)`` does.
    @discardableResult
    public func offer(_ element: Element) -> Bool {
        sender.offer(element)
    }

    /// Sends from any code, as ``Sender/sendFuture(_:)`` does.
    public func sendFuture(_ future: CoFuture<Element>) {
        sender.sendFuture(future)
    }

    /// Closes it from any code, as ``Sender/close()`` does.
    @discardableResult
    public func close() -> Bool {
        sender.close()
    }

    /// Receives in a coroutine, as ``Receiver/awaitReceive()`` does. If it is cancelled, it has taken none.
    @inlinable
    public func awaitReceive() throws -> Element {
        try receiver.awaitReceive()
    }

    /// Receives in any code, as ``Receiver/poll()`` does.
    public func poll() -> Element? {
        receiver.poll()
    }

    /// Receives in any code, as ``Receiver/receiveFuture()`` does.
    public func receiveFuture() -> CoFuture<Element> {
        receiver.receiveFuture()
    }

    /// Receives in any code, as ``Receiver/whenReceive(_:)`` does.
    public func whenReceive(_ callback: @escaping (Result<Element, CoChannelError>) -> Void) {
        receiver.whenReceive(callback)
    }

    /// A receiver of transformed elements, as from ``Receiver/map(_:)``. Any code may call it.
    public func map<T>(_ transform: @escaping (Element) -> T) -> CoChannel<T>.Receiver {
        receiver.map(transform)
    }

    /// The elements, as from ``Receiver/makeIterator()``. Any code may call it.
    public func makeIterator() -> AnyIterator<Element> {
        receiver.makeIterator()
    }
}
