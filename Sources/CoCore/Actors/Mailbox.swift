import CCoCore
import Synchronization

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

@usableFromInline
struct Envelope<M, R> {
    @usableFromInline let value: M
    @usableFromInline let address: ReplyAddress<R>

    @inlinable
    init(_ value: M, _ address: ReplyAddress<R>) {
        self.value = value
        self.address = address
    }
}

/// The actor's own side of its mailbox. Only its coroutine uses it.
@usableFromInline
final class Desk<M: Sendable, R: Sendable> {
    @usableFromInline let envelopes: Chan<Envelope<M, R>>
    /// Unchecked because no access to it spans a call, and the check would cost a tenth of an `ask`.
    @usableFromInline @exclusivity(unchecked) var inHand: Reply<R> = Reply()
    @usableFromInline var hasDrained: Bool = false

    init(_ envelopes: Chan<Envelope<M, R>>) {
        self.envelopes = envelopes
    }

    @inlinable @inline(__always)
    func takeMessage() -> (Message<M, R>?, cco_status) {
        letGo()
        let (envelope, status): (Envelope<M, R>?, cco_status) = envelopes.take(cco_channel_receive)
        guard let envelope else {
            hasDrained = status == CCO_CLOSED
            return (nil, status)
        }
        letGo()  // again, since a child of the actor may have received during the wait
        let reply: Reply<R> = inHand
        reply.word.store(envelope.address.word, ordering: .relaxed)
        return (Message(envelope.value, reply), status)
    }

    /// If the body has answered and dropped the last message, its reply serves again, and a message allocates nothing.
    @inlinable @inline(__always)
    func letGo() {
        if _slowPath(!isKnownUniquelyReferenced(&inHand) || inHand.isOwed) { replaceReply() }
    }

    /// The old one is released after the access has ended, since abandoning a message can run a user's callback.
    @usableFromInline
    func replaceReply() {
        withExtendedLifetime(inHand) { inHand = Reply() }
    }

    /// The actor's life: its body, again after each error while restarts are left, and then its shutdown.
    func serve(as coroutine: Coroutine, restarts: Int, _ body: (Mailbox<M, R>) throws -> Void) {
        var restartsLeft: Int = restarts
        while true {
            do {
                return try body(Mailbox(desk: self))
            } catch {
                if coroutine.isOwnCancellation(error) || (hasDrained && CoError.closed ~= error) { return }
                if restartsLeft <= 0 { envelopes.close() }  // before the asker can learn of it and ask again
                Coroutine.report(error, from: coroutine)
                inHand.answer(.failure(error), isSeen: true)
            }
            // The pause keeps a body that fails at once from starving the others.
            guard restartsLeft > 0, cco_pause().succeeded else { return }
            restartsLeft -= 1
        }
    }

    func shutDown() {
        envelopes.close()
        replaceReply()
        while let left = envelopes.tryReceive() {
            left.address.answer(.failure(CoError.closed), isSeen: left.address.word & 1 == 0)
        }
    }
}
