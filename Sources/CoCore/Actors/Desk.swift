import CCoCore

@usableFromInline
struct Envelope<M> {
    /// First, where the engine looks for it.
    @usableFromInline var address: UInt = UInt(CCO_ADDRESS_NOBODY)
    @usableFromInline let value: M

    @inlinable
    init(_ value: M) {
        self.value = value
    }
}

/// The actor's own side of its mailbox. Only its coroutine uses it.
@usableFromInline
final class Desk<M: Sendable, R: Sendable> {
    let mailbox: OpaquePointer
    @usableFromInline let channel: OpaquePointer
    /// Unchecked because no access to it spans a call, and the check would cost a tenth of an `ask`.
    @usableFromInline @exclusivity(unchecked) var inHand: Reply
    @usableFromInline var hasDrained: Bool = false

    init(capacity: Int?) {
        if let capacity, capacity < 0 { refuseCapacity(capacity) }
        var envelope: cco_element = cco_element(for: Envelope<M>.self)
        var answer: cco_element = cco_element(for: R.self)
        mailbox = cco_mailbox_create(&envelope, &answer, capacity ?? Int(bitPattern: .max), rejectPromise)
        channel = cco_mailbox_channel(mailbox)
        inHand = Reply(mailbox)
    }

    deinit {
        cco_mailbox_release(mailbox)
    }

    @inlinable @inline(__always)
    func takeMessage() -> (Message<M, R>?, cco_status) {
        letGo()
        let (envelope, status): (Envelope<M>?, cco_status) = takeElement(from: channel, cco_channel_receive)
        return (open(envelope, status), status)
    }

    /// Takes the message in hand, if the receive that ended with `status` got one.
    @inlinable @inline(__always)
    func open(_ envelope: Envelope<M>?, _ status: cco_status) -> Message<M, R>? {
        guard let envelope else {
            hasDrained = status == CCO_CLOSED
            return nil
        }
        letGo()  // again, since a child of the actor may have received during the wait
        let reply: Reply = inHand
        cco_reply_hold(reply.raw, envelope.address)
        return Message(envelope.value, reply)
    }

    /// If the body has answered and dropped the last message, its reply serves again, and a message allocates nothing.
    @inlinable @inline(__always)
    func letGo() {
        if _slowPath(!isKnownUniquelyReferenced(&inHand) || cco_reply_is_owed(inHand.raw)) { replaceReply() }
    }

    /// The old one is released after the access has ended, since abandoning a message can run a user's callback.
    @usableFromInline
    func replaceReply() {
        cco_reply_set_aside(inHand.raw)
        withExtendedLifetime(inHand) { inHand = Reply(mailbox) }
    }

    /// The actor's life: its body, again after each error while restarts are left. Returns the error that ended it.
    func serve(as coroutine: Coroutine, restarts: Int, _ body: (Mailbox<M, R>) throws -> Void) -> (any Error)? {
        var budget: RestartBudget = RestartBudget(limit: restarts)
        while !budget.isSpent {
            do {
                try Coroutine.withDescendants(onSuccess: .goOn) { try run(body, as: coroutine, isLast: false) }
                return nil
            } catch {
                // The pause keeps a body that fails at once from starving the others.
                guard cco_pause().succeeded else { return coroutine.isOwnCancellation(error) ? nil : error }
                budget.spend()
            }
        }
        do {
            try run(body, as: coroutine, isLast: true)
            return nil
        } catch {
            return error
        }
    }

    func shutDown() {
        cco_actor_close(mailbox)
        letGo()
        cco_mailbox_shut_down(mailbox)
    }

    private func run(_ body: (Mailbox<M, R>) throws -> Void, as coroutine: Coroutine, isLast: Bool) throws {
        do {
            try handingOn { try body(Mailbox(desk: self)) }
        } catch {
            if coroutine.isOwnCancellation(error) || (hasDrained && CoError.closed ~= error) { return }
            if isLast { cco_actor_close(mailbox) }  // before the asker can learn of it and ask again
            Coroutine.report(error, from: coroutine)
            inHand.fail(error, isSeen: true)
            throw error
        }
    }
}

/// Many senders want no answer, so one that never comes is no error of theirs. A message that was not handled is.
private func rejectPromise(_ promise: UnsafeMutableRawPointer, _ why: cco_status) {
    Reply.reject(promise, with: why.error, isSeen: why == CCO_ABANDONED)
}
