/// A plain sequential model of channels, select, cancellation and deadlines. It shares no code with the engine.
///
/// An operation takes effect in one step, somewhere between its call and its return and before the clock moves.
/// The model follows every order that a history leaves open, and the history is wrong once none is left.
struct World: Hashable {
    private enum Status: Hashable {
        case idle
        case called(Program.Operation)
        case waiting([Program.Arm], deadline: Int?, onDeadline: Program.Outcome)
        case done(Program.Outcome)
    }

    private struct Channel: Hashable {
        let buffer: Program.Buffer
        var elements: [Int] = []
        var isClosed = false

        var hasRoom: Bool {
            if case .bounded(let capacity) = buffer { elements.count < capacity } else { true }
        }
    }

    private var channels: [Channel]
    private var statuses: [Status]
    private var cancelled: Set<Int> = []
    /// The waiting parties, oldest first.
    private var queue: [Int] = []

    /// The index of the first event that no order of steps explains.
    static func firstImpossibleEvent(in history: [Program.Event], buffers: [Program.Buffer]) -> Int? {
        var worlds: Set = [
            World(channels: buffers.map { Channel(buffer: $0) }, statuses: [.idle, .idle, .idle, .idle])
        ]
        var now = 0
        for (index, event) in history.enumerated() {
            switch event {
            case .call(_, _, let time) where time != now, .finish(_, _, let time) where time != now:
                worlds = reachable(from: worlds, now: now).filter { $0.isAtRest(until: time) }
                now = time
            default: break
            }
            switch event {
            case .call(let party, let operation, _):
                worlds = Set(worlds.map { $0.setting(party, to: .called(operation)) })
            case .finish(let party, let outcome, _):
                let agreeing = reachable(from: worlds, now: now).filter { $0.outcome(of: party) == outcome }
                worlds = Set(agreeing.map { $0.setting(party, to: .idle) })
            }
            if worlds.isEmpty { return index }
        }
        return nil
    }

    private static func reachable(from worlds: Set<World>, now: Int) -> Set<World> {
        var (all, unexplored) = (worlds, Array(worlds))
        while let world = unexplored.popLast() {
            for party in world.statuses.indices {
                for next in world.steps(of: party, now: now) where all.insert(next).inserted { unexplored.append(next) }
            }
        }
        return all
    }

    private func isAtRest(until time: Int) -> Bool {
        statuses.allSatisfy {
            if case .waiting(_, let deadline, _) = $0 { deadline ?? .max >= time } else { $0 == .idle }
        }
    }

    private func outcome(of party: Int) -> Program.Outcome? {
        guard case .done(let outcome) = statuses[party] else { return nil }
        return outcome == .timedOut && cancelled.contains(party) ? .cancelled : outcome
    }

    private func setting(_ party: Int, to status: Status) -> World {
        var next = self
        next.statuses[party] = status
        next.queue.removeAll { $0 == party }
        if case .waiting = status { next.queue.append(party) }
        return next
    }

    private func steps(of party: Int, now: Int) -> [World] {
        switch statuses[party] {
        case .waiting(_, let deadline?, let outcome) where deadline <= now:
            return [setting(party, to: .done(outcome))]
        case .called(.wait) where cancelled.contains(party):
            return [setting(party, to: .done(.cancelled))]
        case .called(.wait(let arms, let patience)):
            let ready = arms.flatMap { perform($0, by: party) }
            return ready.isEmpty ? [setting(party, to: Self.status(waitingOn: arms, patience, now: now))] : ready
        case .called(.attempt(let arm)):
            let ready = perform(arm, by: party).filter { $0.statuses[party] != .done(.closed) }
            return ready.isEmpty ? [setting(party, to: .done(.nothing))] : ready
        case .called(.close(let index)):
            return [closing(index).setting(party, to: .done(.nothing))]
        case .called(.drop(let index)):
            var next = closing(index)
            next.channels[index].elements = []
            return [next.setting(party, to: .done(.nothing))]
        case .called(.cancel(let victim)):
            var next = queue.contains(victim) ? setting(victim, to: .done(.cancelled)) : self
            next.cancelled.insert(victim)
            return [next.setting(party, to: .done(.nothing))]
        default:
            return []
        }
    }

    private static func status(waitingOn arms: [Program.Arm], _ patience: Program.Patience, now: Int) -> Status {
        switch patience {
        case .otherwise: .done(.nothing)
        case .forever: .waiting(arms, deadline: nil, onDeadline: .nothing)
        case .after(let seconds): .waiting(arms, deadline: now + seconds, onDeadline: .nothing)
        case .timeout(let seconds): .waiting(arms, deadline: now + seconds, onDeadline: .timedOut)
        }
    }

    private func arms(of party: Int) -> [Program.Arm] {
        if case .waiting(let arms, _, _) = statuses[party] { arms } else { [] }
    }

    private func offers(of party: Int, on index: Int) -> [Int] {
        arms(of: party).compactMap { if case .send(index, let element) = $0 { element } else { nil } }
    }

    private func closing(_ index: Int) -> World {
        var next = self
        next.channels[index].isClosed = true
        for party in queue
        where arms(of: party).contains(.receive(channel: index)) || !offers(of: party, on: index).isEmpty {
            next = next.setting(party, to: .done(.closed))
        }
        return next
    }

    /// Each way in which `arm` can happen now.
    private func perform(_ arm: Program.Arm, by party: Int) -> [World] {
        switch arm {
        case .send(let index, let element):
            if channels[index].isClosed { return [setting(party, to: .done(.closed))] }
            var next = setting(party, to: .done(.sent(element: element)))
            if let receiver = queue.first(where: { arms(of: $0).contains(.receive(channel: index)) }) {
                return [next.setting(receiver, to: .done(.received(element: element)))]
            }
            if channels[index].buffer == .latest { next.channels[index].elements = [] }
            next.channels[index].elements.append(element)
            return channels[index].hasRoom ? [next] : []
        case .receive(let index):
            guard let sender = queue.first(where: { !offers(of: $0, on: index).isEmpty }) else {
                if !channels[index].elements.isEmpty { return [takingFirst(of: index, by: party)] }
                return channels[index].isClosed ? [setting(party, to: .done(.closed))] : []
            }
            return offers(of: sender, on: index).map { element in
                var next = setting(sender, to: .done(.sent(element: element)))
                next.channels[index].elements.append(element)
                return next.takingFirst(of: index, by: party)
            }
        }
    }

    private func takingFirst(of index: Int, by party: Int) -> World {
        var next = self
        let element = next.channels[index].elements.removeFirst()
        return next.setting(party, to: .done(.received(element: element)))
    }
}
