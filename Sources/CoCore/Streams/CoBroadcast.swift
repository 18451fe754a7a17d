import CCoCore

/// Sends each element to all of its subscribers, which see them in the same order.
///
/// Releasing it closes it, as ``close()`` does.
public final class CoBroadcast<Element: Sendable>: Sendable {
    @usableFromInline
    struct State {
        /// The subscribers' channels in the engine, each retained. Their `Chan`s close them when they are released.
        @usableFromInline var channels: [OpaquePointer] = []
        /// The count at which a subscription next looks for closed ones, so that coming and going costs constant time.
        @usableFromInline var nextSweep: Int = 0
        /// The last `replay` elements, as a ring that starts at `oldest`.
        @usableFromInline var history: [Element] = []
        @usableFromInline var oldest: Int = 0
        @usableFromInline var isClosed: Bool = false
        @usableFromInline var failure: ChannelFailure?
        /// How many senders hold the turnstile or wait for it. A newcomer must not overtake them.
        @usableFromInline var inLine: Int = 0
        /// Every subscriber is known to have room for this many more, so most sends need not ask.
        @usableFromInline var room: Int = 0

        @inlinable
        mutating func claimRoom() -> Bool {
            if room == 0 { room = channels.reduce(.max) { min($0, cco_channel_room($1)) } }
            guard room > 0 else { return false }
            room -= 1
            return true
        }
    }

    /// What has to wait until the state is unlocked, since it can run a user's code.
    @usableFromInline
    struct Aftermath {
        @usableFromInline var wakes: cco_wakes = cco_wakes()
        /// Displaced elements and closed channels, which are released with this.
        @usableFromInline var leftovers: [Any]?

        @inlinable
        init() {}

        @inlinable
        mutating func keep<Value>(_ value: Value) {
            if _isPOD(Value.self) { return }
            if leftovers == nil { leftovers = [] }
            leftovers?.append(value)
        }

        @inlinable
        func run() {
            if wakes.first != nil { cco_wakes_run(wakes) }
            withExtendedLifetime(self) {}
        }
    }

    /// References to channels in the engine, which are released with this.
    @usableFromInline
    final class Held {
        @usableFromInline let channels: [OpaquePointer]

        @usableFromInline
        init(takingOver channels: [OpaquePointer]) {
            self.channels = channels
        }

        deinit {
            for channel in channels { cco_channel_release(channel) }
        }
    }

    @usableFromInline let replay: Int
    @usableFromInline let state: Guarded<State> = Guarded(State())
    @usableFromInline let turnstile: CoMutex = CoMutex(describedAs: "its turn to broadcast")

    /// Creates a broadcast that gives each new subscriber the last `replay` elements first. Any code may call it.
    /// A negative number stops the program.
    public init(replay: Int = 0) {
        guard replay >= 0 else { fatalError("CoBroadcast cannot replay a negative number of elements (\(replay))") }
        self.replay = replay
    }

    deinit {
        close()
    }

    /// Returns a channel of what is sent from now on, which lets a sender get `capacity` elements ahead.
    ///
    /// Close or release the channel to unsubscribe: one that is kept and not read holds up every sender. The replayed
    /// elements are all in it, even if they are more than `capacity`. Any code may call it.
    public func subscribe(capacity: Int = 0) -> Chan<Element> {
        add(Chan(capacity: capacity))
    }

    /// Returns a channel of what is sent from now on, which never holds up a sender. Close or release it to
    /// unsubscribe. Any code may call it.
    public func subscribe(_ buffer: Chan<Element>.Buffer) -> Chan<Element> {
        add(Chan(buffer))
    }

    /// Suspends the calling coroutine until every subscriber has room, and then gives the element to all at once.
    ///
    /// A subscriber with no buffer has room once it asks for an element. If this throws, it reached nobody. Once the
    /// broadcast is closed it throws ``CoError/closed``.
    @inlinable
    public func send(_ element: Element) throws {
        try cco_checkpoint().check()
        var after: Aftermath = Aftermath()
        let mustWait: Bool = try state.withLock { state in
            guard state.inLine == 0, state.claimRoom() else {
                state.inLine += 1
                return true
            }
            try deliver(element, &state, &after)
            return false
        }
        if mustWait { try sendInTurn(element, &after) }
        after.run()
    }

    /// Closes every subscriber's channel, in which what was sent can still be received. A later subscriber gets the
    /// replay and then the end. Any code may call it, and it never suspends.
    public func close() {
        close(with: nil)
    }

    /// Closes it as ``close()`` does, so that every subscriber, even a later one, gets `error` in place of the end.
    public func close(throwing error: any Error) {
        close(with: error)
    }

    private func close(with error: (any Error)?) {
        let subscribers: Held = state.withLock { state in
            if !state.isClosed { state.failure = error.map(ChannelFailure.init) }
            state.isClosed = true
            return Held(takingOver: exchange(&state.channels, with: []))
        }
        withExtendedLifetime(subscribers) { subscribers.channels.forEach(end) }
    }

    /// Once the broadcast is closed.
    private func end(_ channel: OpaquePointer) {
        if let failure = state.withLock({ $0.failure }) { failure.close(channel) } else { cco_channel_close(channel) }
    }

    private func add(_ channel: Chan<Element>) -> Chan<Element> {
        var after: Aftermath = Aftermath()
        let isClosed: Bool = state.withLock { state in
            for index in state.history.indices {
                _ = put(state.history[(state.oldest + index) % state.history.count], into: channel.raw, &after)
            }
            if state.channels.count >= state.nextSweep { dropClosed(&state, &after) }
            if !state.isClosed {
                state.channels.append(cco_channel_retain(channel.raw))
                state.room = 0
            }
            return state.isClosed
        }
        after.run()
        if isClosed { end(channel.raw) }
        return channel
    }

    @inlinable @inline(never)
    func sendInTurn(_ element: Element, _ after: inout Aftermath) throws {
        defer { state.withLock { $0.inLine -= 1 } }
        try turnstile.withLock {
            let subscribers: Held = state.withLock { Held(takingOver: $0.channels.map(cco_channel_retain)) }
            defer { withExtendedLifetime(subscribers) {} }
            for channel in subscribers.channels { try cco_channel_wait_for_room(channel).check() }
            try state.withLock { state in
                state.room = 0
                try deliver(element, &state, &after)
            }
        }
    }

    @inlinable
    func deliver(_ element: Element, _ state: inout State, _ after: inout Aftermath) throws {
        if state.isClosed { throw CoError.closed }
        var areAllOpen: Bool = true
        for channel in state.channels where !put(element, into: channel, &after) { areAllOpen = false }
        if !areAllOpen { dropClosed(&state, &after) }
        if state.history.count < replay {
            state.history.append(element)
        } else if replay > 0 {
            after.keep(exchange(&state.history[state.oldest], with: element))
            state.oldest = (state.oldest + 1) % replay
        }
    }

    /// Returns whether the channel is open.
    @inlinable @inline(__always)
    func put(_ element: Element, into channel: OpaquePointer, _ after: inout Aftermath) -> Bool {
        withSlot(for: Element.self) { slot in
            slot.initialize(to: element)
            let outcome: cco_put = cco_channel_put(channel, slot, &after.wakes)
            if outcome != CCO_PUT_MOVED { after.keep(slot.move()) }
            return outcome != CCO_PUT_REFUSED
        }
    }

    @usableFromInline
    func dropClosed(_ state: inout State, _ after: inout Aftermath) {
        var closed: [OpaquePointer] = []
        state.channels.removeAll { channel in
            guard cco_channel_is_closed(channel) else { return false }
            closed.append(channel)
            return true
        }
        state.nextSweep = 2 * state.channels.count + 1
        after.keep(Held(takingOver: closed))
    }
}
