extension CoChannel {
    /// The sending end of a channel. Sendable because the channel does the locking.
    public final class Sender: CoChannelEnd<Element>, @unchecked Sendable {
        @usableFromInline let core: ChannelCore<Element>

        init(core: ChannelCore<Element>) {
            self.core = core
            super.init(core)
        }

        /// Suspends the calling coroutine until there is room or a receiver. If it throws, nothing was sent: it was
        /// cancelled, or the channel has ended and the error is a ``CoChannelError``.
        @inlinable
        public func awaitSend(_ element: Element) throws {
            try core.awaitSend(element)
        }

        /// Sends if that needs no wait, and returns whether it did. Any code may call it, cancelled or not.
        @discardableResult
        public func offer(_ element: Element) -> Bool {
            core.offer(element)
        }

        /// Sends the future's value once it has one and there is room. Any code may call it. If the future fails or is
        /// cancelled, or the channel ends first, nothing is sent.
        public func sendFuture(_ future: CoFuture<Element>) {
            core.send(whenReady: future)
        }

        /// Closes the channel, and returns whether it was open. What it buffers can still be received.
        /// Any code may call it, and it never suspends.
        @discardableResult
        public func close() -> Bool {
            core.close()
        }
    }
}
