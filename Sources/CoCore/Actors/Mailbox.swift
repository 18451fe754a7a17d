import CCoCore

/// An actor's messages, in order. It holds the message in hand until the next is asked for.
public struct Mailbox<M: Sendable, R: Sendable>: Sequence {
    /// Receives until the mailbox is closed and drained, or the actor is cancelled.
    public struct Iterator: IteratorProtocol {
        @usableFromInline let desk: Desk<M, R>

        @inlinable
        init(_ desk: Desk<M, R>) {
            self.desk = desk
        }

        /// Suspends the actor for its next message. Nil at the end, and on cancellation.
        @inlinable
        public mutating func next() -> Message<M, R>? {
            let (message, status): (Message<M, R>?, cco_status) = desk.takeMessage()
            if _slowPath(!status.succeeded) && status != CCO_CLOSED { Coroutine.endLoop(with: status.error) }
            return message
        }
    }

    @usableFromInline let desk: Desk<M, R>

    /// Suspends the actor for its next message. If it is cancelled, it has taken none.
    ///
    /// Once the mailbox is closed and drained it throws ``CoError/closed``, which the body may let end the actor.
    @inlinable
    public func receive() throws -> Message<M, R> {
        let (message, status): (Message<M, R>?, cco_status) = desk.takeMessage()
        guard let message else { throw status.error }
        return message
    }

    /// For a `for` loop in the actor's body, which ends when the mailbox is closed and drained or the actor is cancelled.
    @inlinable
    public func makeIterator() -> Iterator {
        Iterator(desk)
    }
}
