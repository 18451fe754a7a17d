import CCoCore

/// A coroutine that handles one message at a time, in order, even when its body suspends.
///
/// Releasing the last reference closes it, as ``close()`` does.
public final class CoActor<M: Sendable, R: Sendable>: Sendable, CoCancellable {
    @usableFromInline typealias Answer = Result<R, any Error>

    @usableFromInline let envelopes: Chan<Envelope<M, R>>
    /// The addresses of one-place channels that carried earlier replies, so that `ask` allocates nothing.
    @usableFromInline let spareAddresses: Chan<UInt> = Chan(.unbounded)
    let coroutine: Coroutine

    init(_ envelopes: Chan<Envelope<M, R>>, _ coroutine: Coroutine) {
        self.envelopes = envelopes
        self.coroutine = coroutine
    }

    deinit {
        envelopes.close()
        while let address = spareAddresses.tryReceive() { cco_channel_release(OpaquePointer(bitPattern: address)) }
    }

    /// Sends a message and returns a promise of the reply. Any code may call it, and it never waits: the promise fails
    /// with ``CoError/full`` or ``CoError/closed`` instead. Cancelling the promise does not take the message back.
    @discardableResult
    public func send(_ message: M) -> Promise<R> {
        let promise: Promise<R> = Promise()
        let address: ReplyAddress<R> = ReplyAddress(promise: promise.state)
        let status: cco_status = envelopes.give(Envelope(message, address), cco_channel_try_send)
        if !status.succeeded { address.answer(.failure(status.error), isSeen: false) }
        return promise
    }

    /// Sends a message that gets no reply, suspending the calling coroutine while there is no room. If it is cancelled,
    /// nothing is sent. Once the actor is closed it throws ``CoError/closed``.
    @inlinable
    public func tell(_ message: M) throws {
        try envelopes.give(Envelope(message, ReplyAddress(word: ReplyAddress<R>.nobody)), cco_channel_send).check()
    }

    /// Sends a message and suspends the calling coroutine, first for room and then for the reply.
    ///
    /// If it is cancelled, the message may still be handled. Once the actor is closed it throws ``CoError/closed``.
    @inlinable
    public func ask(_ message: M) throws -> R {
        guard cco_coroutine_current() != nil else { throw refusalOutsideCoroutine }
        let address: UInt = spareAddresses.tryReceive() ?? Self.makeAddress()
        let channel: OpaquePointer = OpaquePointer(bitPattern: address).unsafelyUnwrapped
        let sent: cco_status = envelopes.give(Envelope(message, ReplyAddress(word: address)), cco_channel_send)
        guard sent.succeeded else {
            spareAddresses.trySend(address)
            throw sent.error
        }
        let (answer, status): (Answer?, cco_status) = takeElement(from: channel, cco_channel_receive)
        if _fastPath(status.succeeded), case .success(let value) = answer {
            spareAddresses.trySend(address)
            return value
        }
        let last: Answer = try answer ?? Self.giveUp(on: channel, status.error)
        spareAddresses.trySend(address)
        return try last.get()
    }

    /// Takes no more messages. The actor handles those in its mailbox, and its loop ends.
    /// Any code may call it, and it never suspends.
    public func close() {
        envelopes.close()
    }

    /// Cancels the actor. The messages in its mailbox fail with ``CoError/closed``.
    /// Any code may call it, and it never suspends.
    public func cancel() {
        coroutine.cancel()
        envelopes.close()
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

    @usableFromInline
    var refusalOutsideCoroutine: any Error {
        co_isCancelled() ? CancellationError() : envelopes.isClosed ? CoError.closed : CoError.outsideCoroutine
    }

    @usableFromInline
    static func makeAddress() -> UInt {
        var element: cco_element = cco_element(for: Answer.self)
        let channel: OpaquePointer = cco_channel_create_typed(&element, 1, false)
        nameWaits(on: channel, send: "", receive: "an actor's reply")
        return UInt(bitPattern: channel)
    }

    /// Fills the channel's one place, which leaves the channel to whoever answers. If the answer got there first, it is
    /// returned after all.
    @usableFromInline
    static func giveUp(on channel: OpaquePointer, _ error: any Error) throws -> Answer {
        if ReplyAddress<R>.offer(.failure(error), to: channel) { throw error }
        return takeElement(from: channel, cco_channel_try_receive).element.unsafelyUnwrapped
    }
}

/// Launches an actor, whose body loops over its mailbox. Any code may call it.
///
/// When the body throws, the message in hand fails with that error, the error is reported, and the body starts again on
/// the same mailbox, up to `restarts` times. When the actor ends for good, by cancellation too, the messages still in
/// its mailbox fail with ``CoError/closed``. `scheduler`, `scope` and `name` are as for `co_launch`. With no `capacity`
/// the mailbox is unbounded; a negative one stops the program.
public func co_actor<M: Sendable, R: Sendable>(
    of type: M.Type, reply: R.Type, on scheduler: (any CoroutineScheduler)? = nil, in scope: CoScope? = nil,
    name: String? = nil, capacity: Int? = nil, restarts: Int = 0, stackSize: Int? = nil,
    file: StaticString = #fileID, line: UInt = #line, _ body: sending @escaping (Mailbox<M, R>) throws -> Void
) -> CoActor<M, R> {
    let envelopes: Chan<Envelope<M, R>> = capacity.map { Chan(capacity: $0) } ?? Chan(.unbounded)
    nameWaits(on: envelopes.raw, send: "room in an actor's mailbox", receive: "a message in its mailbox")
    let desk: Desk<M, R> = Desk(envelopes)
    var launch: Launch = Launch(scope: scope, name: name, stackSize: stackSize, file: file, line: line)
    launch.options.mailbox = envelopes.raw
    let coroutine: Coroutine = launch.start(
        on: scheduler,
        .managed { coroutine, refusal in
            if let refusal {
                coroutine.reportUnlessCancelled(refusal)
            } else {
                desk.serve(as: coroutine, restarts: restarts, body)
            }
            desk.shutDown()
        })
    return CoActor(envelopes, coroutine)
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
