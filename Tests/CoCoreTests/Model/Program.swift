import CoCore
import TestSupport

/// A few parties, each with a few operations on two channels.
struct Program {
    enum Buffer: Hashable {
        case bounded(Int)
        case unbounded, latest
    }

    enum Arm: Hashable {
        case send(channel: Int, element: Int)
        case receive(channel: Int)
    }

    /// How long an operation waits. The numbers are seconds.
    enum Patience: Hashable {
        case forever, otherwise
        case timeout(Int)
        case after(Int)
    }

    enum Operation: Hashable {
        /// One arm is a plain `send` or `receive` where the patience allows it; none is a delay.
        case wait([Arm], Patience)
        case attempt(Arm)
        case close(channel: Int)
        case drop(channel: Int)
        case cancel(party: Int)
    }

    enum Outcome: Hashable {
        case sent(element: Int)
        case received(element: Int)
        case closed, cancelled, timedOut, nothing
    }

    enum Event {
        case call(party: Int, Operation, time: Int)
        case finish(party: Int, Outcome, time: Int)
    }

    let buffers: [Buffer]
    let parties: [[Operation]]

    init(seed: UInt64) {
        var random = SeededGenerator(seed: seed)
        var elements = 0
        func arm() -> Arm {
            elements += 1
            let channel = random.below(3) / 2
            return random.below(2) == 0 ? .send(channel: channel, element: elements) : .receive(channel: channel)
        }
        func operation() -> Operation {
            let seconds = 1 + random.below(2)
            let patience: [Patience] = [.forever, .forever, .timeout(seconds), .after(seconds), .otherwise]
            switch random.below(24) {
            case 0: return .close(channel: random.below(2))
            case 1: return .drop(channel: random.below(2))
            case 2, 3: return .cancel(party: random.below(3))
            case 4, 5: return .attempt(arm())
            case 6...9: return .wait([], .after(seconds))
            case 10...18: return .wait([arm()], patience[random.below(3)])
            default: return .wait((0...random.below(3)).map { _ in arm() }, patience[random.below(5)])
            }
        }
        let kinds: [Buffer] = [.bounded(0), .bounded(0), .bounded(1), .bounded(2), .unbounded, .latest]
        buffers = (0..<2).map { _ in kinds[random.below(kinds.count)] }
        // The last party frees whoever is stuck, then looks at what is left in the channels.
        let sweeper: [Operation] =
            [.wait([], .after(100))] + (0..<3).map { .cancel(party: $0) }
            + [0, 0, 0, 1, 1].map { .attempt(.receive(channel: $0)) }
        parties = (0..<3).map { _ in (0..<5).map { _ in operation() } } + [sweeper]
    }

    /// Runs on the real engine, under one schedule.
    func history(seed: UInt64) throws -> [Event] {
        let (events, coroutines) = (Locked<[Event]>([]), Locked<[Coroutine]>([]))
        let channels: [Chan<Int>] = buffers.map {
            switch $0 {
            case .bounded(let capacity): Chan(capacity: capacity)
            case .unbounded: Chan(.unbounded)
            case .latest: Chan(.latest)
            }
        }
        try co_simulate(seed: seed) {
            let start = co_now()
            let now: @Sendable () -> Int = { Int((co_now() - start).components.seconds) }
            for (party, operations) in parties.enumerated() {
                let coroutine = co_launch {
                    for operation in operations {
                        events.append(.call(party: party, operation, time: now()))
                        let outcome = try Self.perform(operation, channels, coroutines.value)
                        events.append(.finish(party: party, outcome, time: now()))
                    }
                }
                coroutines.append(coroutine)
            }
        }
        return events.value
    }

    private static func perform(_ operation: Operation, _ channels: [Chan<Int>], _ parties: [Coroutine]) throws
        -> Outcome
    {
        switch operation {
        case .close(let index): channels[index].close()
        case .drop(let index): channels[index].cancel()
        case .cancel(let party): parties[party].cancel()
        case .attempt(.send(let index, let element)):
            if channels[index].trySend(element) { return .sent(element: element) }
        case .attempt(.receive(let index)):
            if let element = channels[index].tryReceive() { return .received(element: element) }
        case .wait(let arms, let patience):
            do {
                return try wait(arms, patience, channels)
            } catch CoError.closed {
                return .closed
            } catch CoError.timedOut {
                return .timedOut
            } catch is CancellationError {
                return .cancelled
            }
        }
        return .nothing
    }

    private static func wait(_ arms: [Arm], _ patience: Patience, _ channels: [Chan<Int>]) throws -> Outcome {
        let cases: [SelectCase<Outcome>] = arms.map {
            switch $0 {
            case .send(let index, let element): channels[index].onSend(element) { .sent(element: element) }
            case .receive(let index): channels[index].onReceive { $0.map { .received(element: $0) } ?? .closed }
            }
        }
        switch patience {
        case .timeout(let seconds): return try co_timeout(.seconds(seconds)) { try wait(arms, .forever, channels) }
        case .otherwise: return try co_select(cases + [.otherwise { .nothing }])
        case .after(let seconds) where arms.isEmpty:
            try co_delay(.seconds(seconds))
            return .nothing
        case .after(let seconds): return try co_select(cases + [.after(.seconds(seconds)) { .nothing }])
        case .forever where arms.count > 1: return try co_select(cases)
        case .forever:
            switch arms[0] {
            case .receive(let index): return .received(element: try channels[index].receive())
            case .send(let index, let element):
                try channels[index].send(element)
                return .sent(element: element)
            }
        }
    }
}
