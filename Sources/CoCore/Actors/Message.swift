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

    /// Answers it; but if one of the caller's loops was cut short, with that error instead of a reply that may be
    /// partial. Any code may call it, and it never suspends.
    @inlinable
    public func complete(_ reply: R) {
        let pending: cco_status = cco_pending_status()
        if _slowPath(!pending.succeeded) { return fail(because: pending) }
        self.reply.answer(reply)
    }

    @usableFromInline
    func fail(because pending: cco_status) {
        reply.fail(pending.error, isSeen: pending == CCO_CANCELLED)
    }

    /// Answers it with an error, which is reported if nobody waits for the answer. Any code may call it, and it never
    /// suspends.
    public func fail(_ error: any Error) {
        reply.fail(error)
    }
}
