extension CoChannel {
    /// The receiving end of a channel. Sendable because the channel does the locking.
    public final class Receiver: CoChannelEnd<Element>, @unchecked Sendable {
        private let outlet: Outlet<Element>
        /// Set unless it is mapped, so that a client's receive is specialised for its element.
        @usableFromInline let core: ChannelCore<Element>?

        init(core: ChannelCore<Element>) {
            self.core = core
            outlet = Outlet(
                wait: core.awaitReceive, poll: { core.chan.tryReceive() }, next: core.next,
                observe: { observer, done in core.chan.receive(through: observer) { done($0.0) } })
            super.init(core)
        }

        fileprivate init(_ outlet: Outlet<Element>, of control: any ChannelControl) {
            self.outlet = outlet
            core = nil
            super.init(control)
        }

        /// Suspends the calling coroutine until there is an element. If it throws, it has taken none: it was cancelled,
        /// or the channel has ended and the error is a ``CoChannelError``.
        @inlinable
        public func awaitReceive() throws -> Element {
            guard let core else { return try awaitMapped() }
            return try core.awaitReceive()
        }

        /// Receives if that needs no wait. Any code may call it, cancelled or not.
        public func poll() -> Element? {
            outlet.poll()
        }

        /// A future of the next element, in turn with the other receivers.
        ///
        /// Any code may call it. A future that ends as cancelled has taken no element.
        public func receiveFuture() -> CoFuture<Element> {
            let future: CoFuture<Element> = CoFuture()
            let observer: Observer = Observer()
            // The engine decides between an element and a cancellation, and the future only hears which won.
            future.link.cancel { [weak control] in
                if let control { withExtendedLifetime(control, observer.cancel) }
            }
            outlet.observe(observer) { [ending = control.ending] element in
                future.settle(
                    element.map { .success($0) } ?? .failure(ending.withLock { $0 } ?? CoFutureError.canceled))
            }
            return future
        }

        /// Calls back once, with the next element or with how the channel ended, as if outside a coroutine.
        /// Any code may call it.
        public func whenReceive(_ callback: @escaping (Result<Element, CoChannelError>) -> Void) {
            outlet.observe(Observer()) { [ending = control.ending] element in
                callback(element.map { .success($0) } ?? .failure(ending.withLock { $0 } ?? .canceled))
            }
        }

        /// A receiver of the same channel that passes each element through `transform` as it is received.
        /// Any code may call it. Cancelling the result cancels the channel.
        public func map<T>(_ transform: @escaping (Element) -> T) -> CoChannel<T>.Receiver {
            CoChannel<T>.Receiver(outlet.map(transform), of: control)
        }

        /// The elements, for a `for` loop. In a coroutine it suspends, and ends with the channel or when the coroutine is
        /// cancelled. Outside one it ends as soon as it would have to wait.
        public func makeIterator() -> AnyIterator<Element> {
            AnyIterator(outlet.next)
        }

        @usableFromInline
        func awaitMapped() throws -> Element {
            try outlet.wait()
        }
    }
}
