import CCoCore

extension Chan {
    /// Sends from async code, in turn with coroutines and without blocking a thread. If the Task is cancelled, nothing
    /// is sent. Once the channel is closed it throws ``CoError/closed``.
    public func sendAsync(_ element: sending Element) async throws {
        let status: cco_status = await Observer.wait { send(element, through: $0, $1) }
        withExtendedLifetime(self) {}
        try status.check()
    }

    /// The elements, for async code, until the channel is closed and drained, and then its error if it has one. A cancelled
    /// Task gets `CancellationError` and has taken none.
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

private struct ChannelValues<Element>: AsyncSequence, AsyncIteratorProtocol, Sendable {
    let channel: Chan<Element>

    func makeAsyncIterator() -> ChannelValues {
        self
    }

    func next() async throws -> Element? {
        try await next(isolation: nil)
    }

    func next(isolation actor: isolated (any Actor)?) async throws -> Element? {
        if cco_task_must_yield() { await Task.yield() }
        try Task.checkCancellation()
        if let element = channel.tryReceive() { return element }
        let (element, status): (Element?, cco_status) = await Observer.wait(channel.receive(through:_:))
        withExtendedLifetime(channel) {}
        if !status.succeeded { try channel.checkEnd(status) }
        return element
    }
}
