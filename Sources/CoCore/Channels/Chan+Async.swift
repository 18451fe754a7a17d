import CCoCore

extension Chan {
    /// Sends from async code, in turn with coroutines and without blocking a thread. If the Task is cancelled, nothing
    /// is sent. Once the channel is closed it throws ``CoError/closed``.
    @inlinable
    public func sendAsync(_ element: sending Element) async throws {
        if cco_task_must_yield() { await Task.yield() }
        try Task.checkCancellation()
        defer { withExtendedLifetime(self) {} }
        let slot: UnsafeMutablePointer<Element> = .allocate(capacity: 1)
        defer { slot.deallocate() }
        slot.initialize(to: element)
        var status: cco_status = Observer.mayBeSkipped ? cco_channel_try_send(raw, slot) : CCO_WOULD_WAIT
        if status == CCO_WOULD_WAIT { status = await Observer.wait(for: cco_case(CCO_CASE_SEND, raw, slot: slot)) }
        if !status.succeeded { slot.deinitialize(count: 1) }
        try status.check()
    }

    /// The elements, for async code, until the channel is closed and drained, and then its error if it has one. A cancelled
    /// Task gets `CancellationError` and has taken none.
    @inlinable
    public var values: some AsyncSequence<Element, any Error> & Sendable { ChannelValues(channel: self) }

    /// Sends with a callback, in turn with the other senders.
    package func send(_ element: Element, through observer: Observer, _ done: @escaping (cco_status) -> Void) {
        let slot: UnsafeMutablePointer<Element> = .allocate(capacity: 1)
        slot.initialize(to: element)
        observer.start(cco_case(CCO_CASE_SEND, raw, slot: slot)) { status in
            if !status.succeeded { slot.deinitialize(count: 1) }
            slot.deallocate()
            done(status)
        }
    }

    /// Receives with a callback, in turn with the other receivers.
    package func receive(through observer: Observer, _ done: @escaping ((Element?, cco_status)) -> Void) {
        let slot: UnsafeMutablePointer<Element> = .allocate(capacity: 1)
        observer.start(cco_case(CCO_CASE_RECEIVE, raw, slot: slot)) { status in
            let element: Element? = status.succeeded ? .some(slot.move()) : nil
            slot.deallocate()
            done((element, status))
        }
    }
}

@usableFromInline
struct ChannelValues<Element>: AsyncSequence, AsyncIteratorProtocol, Sendable {
    @usableFromInline let channel: Chan<Element>

    @inlinable
    init(channel: Chan<Element>) {
        self.channel = channel
    }

    @inlinable
    func makeAsyncIterator() -> ChannelValues {
        self
    }

    @inlinable
    func next() async throws -> Element? {
        try await next(isolation: nil)
    }

    @inlinable
    func next(isolation actor: isolated (any Actor)?) async throws -> Element? {
        if cco_task_must_yield() { await Task.yield() }
        try Task.checkCancellation()
        if let element = channel.tryReceive() { return element }
        let slot: UnsafeMutablePointer<Element> = .allocate(capacity: 1)
        defer { slot.deallocate() }
        let status: cco_status = await Observer.wait(for: cco_case(CCO_CASE_RECEIVE, channel.raw, slot: slot))
        if status.succeeded { return withExtendedLifetime(channel) { .some(slot.move()) } }
        try channel.checkEnd(status)
        return nil
    }
}
