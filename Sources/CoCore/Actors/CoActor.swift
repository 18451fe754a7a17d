import CCoCore

/// A coroutine that handles one message at a time, in order, even when its body suspends.
///
/// Releasing the last reference closes it, as ``close()`` does. Sendable because the engine does the locking.
public final class CoActor<M: Sendable, R: Sendable>: @unchecked Sendable, CoCancellable {
    @usableFromInline let mailbox: OpaquePointer
    @usableFromInline let channel: OpaquePointer
    let coroutine: Coroutine
    private let ending: Termination

    /// It takes over a reference to `mailbox`.
    init(_ mailbox: OpaquePointer, _ coroutine: Coroutine, _ ending: Termination) {
        self.mailbox = mailbox
        self.coroutine = coroutine
        self.ending = ending
        channel = cco_mailbox_channel(mailbox)
        cco_mailbox_set_actor(mailbox, coroutine.raw)
    }

    deinit {
        close()
        cco_mailbox_release(mailbox)
    }

    /// Sends a message and returns a promise of the reply. Any code may call it, and it never waits: the promise fails
    /// with ``CoError/full`` or ``CoError/closed`` instead. Cancelling the promise does not take the message back.
    @inlinable @discardableResult
    public func send(_ message: M) -> Promise<R> {
        let promise: Promise<R> = Promise()
        withSlot(for: Envelope<M>.self) { envelope in
            envelope.initialize(to: Envelope(message))
            let state: UnsafeMutableRawPointer = Unmanaged.passRetained(promise.state).toOpaque()  // released by Reply
            withExtendedLifetime(self) { cco_mailbox_send(mailbox, envelope, state) }
        }
        return promise
    }

    /// Sends a message that gets no reply, suspending the calling coroutine while there is no room. If it is cancelled,
    /// nothing is sent. Once the actor is closed it throws ``CoError/closed``.
    @inlinable
    public func tell(_ message: M) throws {
        try withExtendedLifetime(self) { giveElement(Envelope(message), to: channel, cco_channel_send) }.check()
    }

    /// Sends a message and suspends the calling coroutine, first for room and then for the reply.
    ///
    /// If it is cancelled, the message may still be handled. Once the actor is closed it throws ``CoError/closed``.
    /// An ask that is certain never to be answered, as one to the caller itself, sends nothing and throws
    /// ``CoError/deadlock``.
    @inlinable
    public func ask(_ message: M) throws -> R {
        // The engine puts a reply or an error there, and this type has the room and alignment for either.
        try withSlot(for: (R, any Error).self) { room in
            let answer: UnsafeMutableRawPointer = UnsafeMutableRawPointer(room)
            let status: cco_status = withSlot(for: Envelope<M>.self) { envelope in
                envelope.initialize(to: Envelope(message))
                return withFrame { frame in
                    defer { withExtendedLifetime(self) {} }
                    return cco_mailbox_end_ask(frame, cco_mailbox_ask(mailbox, envelope, answer, frame))
                }
            }
            if _fastPath(status.succeeded) { return answer.assumingMemoryBound(to: R.self).move() }
            throw status == CCO_FAILED ? answer.assumingMemoryBound(to: (any Error).self).move() : status.error
        }
    }

    /// Takes no more messages. The actor handles those in its mailbox, and its loop ends.
    /// Any code may call it, and it never suspends.
    public func close() {
        withExtendedLifetime(self) { cco_actor_close(mailbox) }
    }

    /// Cancels the actor. The messages in its mailbox fail with ``CoError/closed``.
    /// Any code may call it, and it never suspends.
    public func cancel() {
        coroutine.cancel()
        close()
    }

    /// Suspends the calling coroutine until the actor has ended for good. Cancelling ends the wait only.
    public func join() throws {
        try coroutine.join()
    }

    /// Whether it has ended for good. Any code may read it.
    public var isFinished: Bool { coroutine.isFinished }

    /// Calls back once it has ended for good, as if outside a coroutine. Any code may call it.
    @preconcurrency
    public func whenComplete(_ callback: @escaping @Sendable () -> Void) {
        coroutine.whenComplete(callback)
    }

    /// A promise that is settled once it has ended for good: rejected with the error that ended it, cancelled if it was,
    /// and otherwise fulfilled. Giving up a wait for it affects nobody else. Any code may read it.
    public var termination: Promise<Void> { ending.promise(for: coroutine) }
}

/// Launches an actor, whose body loops over its mailbox. Any code may call it.
///
/// When the body throws, the message in hand fails with that error and the error is reported. Up to `restarts` times,
/// what that body launched is then cancelled and waited for, and the body starts again on the same mailbox. When the actor
/// ends for good, by cancellation too, the messages still in its mailbox fail with ``CoError/closed``. `scheduler`, `scope`
/// and `name` are as for `co_launch`. With no `capacity` the mailbox is unbounded; a negative one stops the program.
public func co_actor<M: Sendable, R: Sendable>(
    of type: M.Type, reply: R.Type, on scheduler: (any CoroutineScheduler)? = nil, in scope: CoScope? = nil,
    name: String? = nil, capacity: Int? = nil, restarts: Int = 0, stackSize: Int? = nil,
    file: StaticString = #fileID, line: UInt = #line, _ body: sending @escaping (Mailbox<M, R>) throws -> Void
) -> CoActor<M, R> {
    let desk: Desk<M, R> = Desk(capacity: capacity)
    let mailbox: OpaquePointer = cco_mailbox_retain(desk.mailbox)
    let ending: Termination = Termination()
    var launch: Launch = Launch(stackSize: stackSize, file: file, line: line)
    launch.options.mailbox = desk.channel
    let coroutine: Coroutine = launch.start(
        on: scheduler, in: scope, name: name,
        .managed { coroutine, refusal in
            if let refusal { coroutine.reportUnlessCancelled(refusal) }
            if let error = refusal ?? desk.serve(as: coroutine, restarts: restarts, body) {
                ending.record(error)
            } else if coroutine.isCancelled && !desk.hasDrained {
                ending.record(CancellationError())
            }
            desk.shutDown()
        })
    return CoActor(mailbox, coroutine, ending)
}

/// Launches an actor whose replies carry no value. Otherwise it is the same as the form with `reply:`.
public func co_actor<M: Sendable>(
    of type: M.Type, on scheduler: (any CoroutineScheduler)? = nil, in scope: CoScope? = nil, name: String? = nil,
    capacity: Int? = nil, restarts: Int = 0, stackSize: Int? = nil, file: StaticString = #fileID, line: UInt = #line,
    _ body: sending @escaping (Mailbox<M, Void>) throws -> Void
) -> CoActor<M, Void> {
    co_actor(
        of: type, reply: Void.self, on: scheduler, in: scope, name: name, capacity: capacity, restarts: restarts,
        stackSize: stackSize, file: file, line: line, body)
}
