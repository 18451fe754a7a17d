/// What a ``CoChannel`` and its two ends have in common. Once all of them are released, the channel is cancelled.
///
/// Sendable because the channel does the locking.
public class CoChannelEnd<Element>: CoCancellable, @unchecked Sendable {
    let control: any ChannelControl

    init(_ control: any ChannelControl) {
        self.control = control
    }

    /// How the channel buffers. Any code may read it.
    public var bufferType: CoChannel<Element>.BufferType { CoChannel<Element>.BufferType(control.capacity) }

    /// How many elements it buffers now. Any code may read it.
    public var count: Int { control.count }

    /// Whether it buffers nothing. Any code may read it.
    public var isEmpty: Bool { count == 0 }

    /// Whether it has been closed, and not cancelled since. Any code may read it.
    public var isClosed: Bool { control.ending.withLock { $0 == .closed } }

    /// Whether it has been cancelled. Any code may read it.
    public var isCanceled: Bool { control.ending.withLock { $0 == .canceled } }

    /// Discards the buffer, and fails every send and receive with ``CoChannelError/canceled``.
    /// Any code may call it, and it never suspends.
    public func cancel() {
        control.cancel()
    }

    /// Calls back if it is cancelled, as if outside a coroutine. Any code may call it.
    public func whenCanceled(_ callback: @escaping () -> Void) {
        whenComplete { [ending = control.ending] in
            if ending.withLock({ $0 == .canceled }) { callback() }
        }
    }

    /// Calls back once it is cancelled, or closed and drained, as if outside a coroutine. Any code may call it.
    public func whenComplete(_ callback: @escaping () -> Void) {
        control.whenComplete(trusted(callback))
    }
}

extension CoChannelEnd: WorkHandle {
    /// A scope holds this, since an end is often made on the spot and released at once.
    package var work: any CoCancellable { control }
}
