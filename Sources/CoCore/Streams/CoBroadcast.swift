import CCoCore

/// Sends each element to all of its subscribers, which see them in the same order.
///
/// Releasing it closes it, as ``close()`` does.
public final class CoBroadcast<Element: Sendable>: Sendable {
    private struct State {
        var subscribers: [Chan<Element>] = []
        /// The last `replay` elements, as a ring that starts at `oldest`.
        var history: [Element] = []
        var oldest: Int = 0
        var isClosed: Bool = false
        /// How many senders hold the turnstile or wait for it. A newcomer must not overtake them.
        var inLine: Int = 0
    }

    /// What has to wait until the state is unlocked, since it can run a user's code.
    private struct Aftermath {
        var wakes: cco_wakes = cco_wakes()
        var displaced: [Element] = []
        var unsubscribed: [Chan<Element>] = []

        func run() {
            cco_wakes_run(wakes)
            withExtendedLifetime(self) {}
        }
    }

    private let replay: Int
    private let state: Guarded<State> = Guarded(State())
    private let turnstile: CoMutex = CoMutex(describedAs: "its turn to broadcast")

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
    /// Close the channel to unsubscribe: one that is left open and unread holds up every sender. The replayed elements
    /// are all in it, even if they are more than `capacity`. Any code may call it.
    public func subscribe(capacity: Int = 0) -> Chan<Element> {
        add(Chan(capacity: capacity))
    }

    /// Returns a channel of what is sent from now on, which never holds up a sender. Close it to unsubscribe.
    /// Any code may call it.
    public func subscribe(_ buffer: Chan<Element>.Buffer) -> Chan<Element> {
        add(Chan(buffer))
    }

    /// Suspends the calling coroutine until every subscriber has room, and then gives the element to all at once.
    ///
    /// A subscriber with no buffer has room once it asks for an element. If this throws, it reached nobody. Once the
    /// broadcast is closed it throws ``CoError/closed``.
    public func send(_ element: Element) throws {
        try cco_checkpoint().check()
        var after: Aftermath = Aftermath()
        defer { after.run() }
        let mustWait: Bool = try state.withLock { state in
            guard state.inLine == 0, state.subscribers.allSatisfy({ cco_channel_has_room($0.raw) }) else {
                state.inLine += 1
                return true
            }
            try deliver(element, &state, &after)
            return false
        }
        guard mustWait else { return }
        defer { state.withLock { $0.inLine -= 1 } }
        try turnstile.withLock {
            for channel in state.withLock({ $0.subscribers }) {
                try withExtendedLifetime(channel) { cco_channel_wait_for_room(channel.raw) }.check()
            }
            try state.withLock { try deliver(element, &$0, &after) }
        }
    }

    /// Closes every subscriber's channel, in which what was sent can still be received. A later subscriber gets the
    /// replay and then the end. Any code may call it, and it never suspends.
    public func close() {
        let subscribers: [Chan<Element>] = state.withLock { state in
            state.isClosed = true
            return exchange(&state.subscribers, with: [])
        }
        for channel in subscribers { channel.close() }
    }

    private func add(_ channel: Chan<Element>) -> Chan<Element> {
        var after: Aftermath = Aftermath()
        let isClosed: Bool = state.withLock { state in
            for index in state.history.indices {
                _ = put(state.history[(state.oldest + index) % state.history.count], into: channel, &after)
            }
            // Only when the array would grow, so that subscribers who come and go between sends cost constant time.
            if state.subscribers.count == state.subscribers.capacity { dropClosed(&state, &after) }
            if !state.isClosed { state.subscribers.append(channel) }
            return state.isClosed
        }
        after.run()
        if isClosed { channel.close() }
        return channel
    }

    private func deliver(_ element: Element, _ state: inout State, _ after: inout Aftermath) throws {
        if state.isClosed { throw CoError.closed }
        var areAllOpen: Bool = true
        for channel in state.subscribers where !put(element, into: channel, &after) { areAllOpen = false }
        if !areAllOpen { dropClosed(&state, &after) }
        if state.history.count < replay {
            state.history.append(element)
        } else if replay > 0 {
            after.displaced.append(exchange(&state.history[state.oldest], with: element))
            state.oldest = (state.oldest + 1) % replay
        }
    }

    /// Returns whether the channel is open.
    private func put(_ element: Element, into channel: Chan<Element>, _ after: inout Aftermath) -> Bool {
        withSlot(for: Element.self) { slot in
            slot.initialize(to: element)
            let outcome: cco_put = cco_channel_put(channel.raw, slot, &after.wakes)
            if outcome != CCO_PUT_MOVED { after.displaced.append(slot.move()) }
            return outcome != CCO_PUT_REFUSED
        }
    }

    private func dropClosed(_ state: inout State, _ after: inout Aftermath) {
        state.subscribers.removeAll { channel in
            guard channel.isClosed else { return false }
            after.unsubscribed.append(channel)
            return true
        }
    }
}
