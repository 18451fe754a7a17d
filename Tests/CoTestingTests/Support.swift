import CoTesting
import Glibc
import TestSupport
import Testing

struct Boom: Error, Equatable {}

actor Counter {
    private(set) var value = 0

    func set(_ new: Int) { value = new }
    func increment() { value += 1 }
}

let lineOfTheLostUpdate = #line + 5

func loseAnUpdate() async throws {
    let counter = Counter()
    await withTaskGroup { group in
        for _ in 0..<2 { group.addTask { await counter.set(counter.value + 1) } }
    }
    if await counter.value != 2 { throw Boom() }
}

/// Explores a coroutine's body under a watchdog.
func explore(runs: Int = 200, _ body: @escaping @Sendable () throws -> Void) async throws {
    try await withAsyncWatchdog { try await co_blocking { try co_explore(runs: runs, body) }.value }
}

/// Explores async code under a watchdog.
func exploreAsync(runs: Int = 200, _ body: @escaping @Sendable () async throws -> Void) async throws {
    try await withAsyncWatchdog { try await co_explore(runs: runs, body) }
}

func counterexample(
    sourceLocation: SourceLocation = #_sourceLocation, _ search: () async throws -> Void
) async throws -> CoCounterexample {
    try await #require(throws: CoCounterexample.self, sourceLocation: sourceLocation) { try await search() }
}

/// Every result that the body gives in some run.
func outcomes<Value: Hashable & Sendable>(of body: @escaping @Sendable () throws -> Value) async throws -> Set<Value> {
    let seen = Locked<Set<Value>>([])
    try await explore {
        let value = try body()
        seen.withLock { $0.insert(value) }
    }
    return seen.value
}

func asyncOutcomes<Value: Hashable & Sendable>(
    of body: @escaping @Sendable () async throws -> Value
) async throws -> Set<Value> {
    let seen = Locked<Set<Value>>([])
    try await exploreAsync {
        let value = try await body()
        seen.withLock { $0.insert(value) }
    }
    return seen.value
}
