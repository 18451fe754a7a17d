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

    /// A case that receives the next message, or nil once the mailbox is closed and drained. Unless it is chosen it takes
    /// none. Either way the select lets go of the message in hand, as ``receive()`` does.
    public func onReceive<T>(_ then: @escaping (Message<M, R>?) throws -> T) -> SelectCase<T> {
        let bracket: SelectCase<T>.Bracket = SelectCase<T>.Bracket(begin: { _ in desk.letGo() }, end: { _, _ in })
        let size: Int = MemoryLayout<Envelope<M>>.stride
        return SelectCase(cco_case(CCO_CASE_RECEIVE, desk.channel), slotSize: size, bracket: bracket) { slot, status in
            try then(desk.open(status.succeeded ? slot.assumingMemoryBound(to: Envelope<M>.self).move() : nil, status))
        }
    }

    /// For a `for` loop in the actor's body, which ends when the mailbox is closed and drained or the actor is cancelled.
    @inlinable
    public func makeIterator() -> Iterator {
        Iterator(desk)
    }
}
