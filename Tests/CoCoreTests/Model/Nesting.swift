import CoCore
import Dispatch
import TestSupport
import Testing

/// An error that a plan throws on purpose. The kinds differ in size and in how they are boxed.
private protocol Planted: Error {
    var id: Int { get }
}

private enum Tiny: UInt8, Planted {
    case a, b, c, d, e, f, g, h
    var id: Int { Int(rawValue) }
}

private struct Wide: Planted {
    let id: Int
    let padding = (0, 0, 0, 0, "a text that is too long to be stored inline")
}

private final class Boxed: Planted {
    let id: Int
    init(id: Int) { self.id = id }
}

/// What travels through the channels, generators and promises of a run.
private protocol Cargo: Sendable {
    init(_ amount: Int)
    var amount: Int { get }
}

private struct Word: Cargo {
    let amount: Int
    init(_ amount: Int) { self.amount = amount }
}

private struct Bulky: Cargo {
    let text: String
    let padding = (0.0, 0.0, 0.0)
    init(_ amount: Int) { text = String(repeating: "x", count: amount) }
    var amount: Int { text.count }
}

private final class Object: Cargo {
    let amount: Int
    init(_ amount: Int) { self.amount = amount }
}

/// A tree of features. Each leaf is worth 1, and each other node the sum of its children.
private struct Plan: Sendable {
    enum Kind: CaseIterable {
        case leaf, waitingLeaf, blockingLeaf, failure
        case group, map, pipeline, generator, firstOfEach, channel, batches, merge, elements
        case crossing, visit, deadline, shield, mutex, readLock, run

        static let leaves: [Kind] = [.leaf, .leaf, .waitingLeaf, .waitingLeaf, .blockingLeaf]
        static let nests = Array(allCases.dropFirst(4))
    }

    let kind: Kind
    let number: Int
    var children: [Plan] = []

    init(depth: Int, random: inout SeededGenerator) {
        number = random.below(1000)
        guard depth > 0, random.below(6) > 0 else {
            kind = random.below(25) == 0 ? .failure : Kind.leaves[random.below(Kind.leaves.count)]
            return
        }
        kind = Kind.nests[random.below(Kind.nests.count)]
        children = (0...random.below(3)).map { _ in Plan(depth: depth - 1, random: &random) }
    }

    var worth: Int { children.isEmpty ? 1 : children.reduce(0) { $0 + $1.worth } }
}

/// How often each planted error of one run has been seen, by the run's caller or by the handler.
private final class Sightings: Sendable {
    let counts = Locked<[Int]>([])

    func plant() -> any Error {
        let id = counts.withLock {
            $0.append(0)
            return $0.count - 1
        }
        if id % 2 == 0, let tiny = UInt8(exactly: id).flatMap(Tiny.init) { return tiny }
        return id % 4 == 1 ? Wide(id: id) : Boxed(id: id)
    }

    func note(_ error: any Planted) {
        counts.withLock { $0[error.id] += 1 }
    }
}

private struct Evaluation<Load: Cargo> {
    let sightings: Sightings

    /// `scope` counts the children that are running.
    func evaluate(_ plan: Plan, in scope: Locked<Int>) throws -> Load {
        scope.add(1)
        let own = Locked(0)
        defer {
            checkEqual(own.value, 0, "children outlive a \(plan.kind)")
            scope.add(-1)
        }
        return Load(try sum(of: plan, in: own))
    }

    /// The loops in here cannot throw, so they return a part and rely on whoever hands that on.
    private func sum(of plan: Plan, in scope: Locked<Int>) throws -> Int {
        let children = plan.children
        let child: @Sendable (Plan) throws -> Load = { try evaluate($0, in: scope) }
        let inTurn: @Sendable () throws -> Int = { try children.reduce(0) { try $0 + child($1).amount } }
        func whole(_ amount: Int) -> Int {
            checkEqual(amount, plan.worth, "from a \(plan.kind)")
            return amount
        }
        func total(_ loads: some Sequence<Load>) -> Int { loads.reduce(0) { $0 + $1.amount } }
        func generator() -> Generator<Load> {
            co_sequence(Load.self) { yield in for plan in children { try yield(child(plan)) } }
        }
        func feeding(_ parts: [[Plan]], consume: ([Chan<Load>]) -> Int) throws -> Int {
            let channels = parts.map { _ in Chan<Load>(capacity: plan.number % 2) }
            return try co_group { group in
                for (part, channel) in zip(parts, channels) {
                    try group.launch {
                        do {
                            for plan in part { try channel.send(child(plan)) }
                            channel.close()
                        } catch {
                            channel.close(throwing: error)
                        }
                    }
                }
                return consume(channels)
            }
        }

        switch plan.kind {
        case .leaf: return 1
        case .waitingLeaf:
            try co_delay(.microseconds(plan.number % 200))
            return 1
        case .blockingLeaf:
            return try co_blocking { try child(Plan.leaf).amount }.await()
        case .failure: throw sightings.plant()
        case .group:
            return whole(
                try co_group { group in
                    try total(children.map { plan in try group.async { try child(plan) } }.map { try $0.await() })
                })
        case .map: return whole(try total(children.co_map(limit: 1 + plan.number % 3, child)))
        case .pipeline: return total(children.co_pipeline(limit: 1 + plan.number % 3, child))
        case .generator: return total(generator())
        case .firstOfEach:
            return children.reduce(0) { sum, plan in
                let source = co_sequence(Load.self) { yield in
                    try co_group { group in
                        try group.launch {
                            scope.add(1)
                            defer { scope.add(-1) }
                            try waitForever()
                        }
                        try yield(child(plan))
                    }
                }
                return sum + total(source.prefix(1))
            }
        case .channel: return whole(try feeding([children]) { total($0[0]) })
        case .batches:
            return whole(try feeding([children]) { total($0[0].batches(of: 2, within: .microseconds(50)).joined()) })
        case .merge: return whole(try feeding(children.map { [$0] }) { total(Chan.merge($0)) })
        case .elements: return total(generator().values.co_elements)
        case .crossing: return whole(try co_await { try await co_enter(inTurn) })
        case .visit: return whole(try DispatchQueue.global().await { try inTurn() })
        case .deadline:
            return whole(try co_timeout(.microseconds(plan.number * (plan.number % 3 == 0 ? 1 : 9999)), inTurn))
        case .shield: return try co_shield(inTurn)
        case .mutex: return try CoMutex().withLock(inTurn)
        case .readLock: return try CoReadWriteLock().withReadLock(inTurn)
        case .run: return whole(try co_run(inTurn))
        }
    }
}

extension Plan {
    fileprivate static let leaf = Plan(kind: .leaf)

    private init(kind: Kind) {
        (self.kind, number) = (kind, 0)
    }
}

extension Contract {
    @Suite struct Nesting {
        /// A success is complete, nothing outlives its scope, and each error is seen exactly once.
        @Test func randomNestsOfFeaturesKeepTheThreeRules() async {
            let current = Locked(Sightings())
            UnhandledErrors.reset()
            let previous = Coroutine.onUnhandledError
            defer { Coroutine.onUnhandledError = previous }
            Coroutine.onUnhandledError = { error, coroutine in
                // A second deadline or failure may come while the first is still on its way out.
                if let planted = error as? any Planted { return current.value.note(planted) }
                if !(CoError.timedOut ~= error) { previous(error, coroutine) }
            }
            for (index, venue) in Venue.allCases.enumerated() {
                await on([venue]) {
                    for seed in UInt64(index * 1000)..<UInt64(index * 1000 + 250) {
                        current.set(Sightings())
                        try checkRules(seed: seed, current.value)
                    }
                }
            }
        }
    }
}

private func checkRules(seed: UInt64, _ sightings: Sightings) throws {
    var random = SeededGenerator(seed: seed)
    let plan = Plan(depth: 4, random: &random)
    func run<Load: Cargo>(_: Load.Type) throws -> Int {
        try co_timeout(never) { try Evaluation<Load>(sightings: sightings).evaluate(plan, in: Locked(0)).amount }
    }
    do {
        let amount = try seed % 3 == 0 ? run(Word.self) : seed % 3 == 1 ? run(Bulky.self) : run(Object.self)
        checkEqual(amount, plan.worth, "seed \(seed)")
        checkEqual(sightings.counts.value, [], "seed \(seed) succeeded despite an error")
    } catch let planted as any Planted {
        sightings.note(planted)
    } catch {
        check(CoError.timedOut ~= error, "seed \(seed) threw \(error)")
    }
    // Another thread may still be releasing a promise, which reports its error then.
    let patience = ContinuousClock.now + watchdogLimit / 6
    try waitUntil { !sightings.counts.value.contains(0) || ContinuousClock.now > patience }
    check(sightings.counts.value.allSatisfy { $0 == 1 }, "seed \(seed) saw its errors \(sightings.counts.value) times")
}
