import CCoCore

/// A message that an actor has received, and the right to answer it. It can be kept, and answered later from anywhere.
///
/// Only the first answer counts. If it is released unanswered, whoever waits for it gets ``CoError/abandoned``.
public struct Message<M: Sendable, R: Sendable>: Sendable {
    /// What was sent.
    public let value: M
    @usableFromInline let reply: Reply

    @inlinable
    init(_ value: M, _ reply: Reply) {
        self.value = value
        self.reply = reply
    }

    /// Answers it; but if the source of one of the caller's loops has failed, with that error instead of a reply that may
    /// be partial. Any code may call it, and it never suspends.
    @inlinable
    public func complete(_ reply: R) {
        if _slowPath(cco_pending_peek() != nil) { return fail(CCO_ERROR_PENDING.error) }
        self.reply.answer(reply)
    }

    /// Answers it with an error, which is reported if nobody waits for the answer. Any code may call it, and it never
    /// suspends.
    public func fail(_ error: any Error) {
        reply.fail(error)
    }
}
