import Testing

/// Runs a test under many schedules, as `co_explore` runs its body: `@Test(.explored)` or `@Suite(.explored)`.
public struct ExploredTrait: TestTrait, SuiteTrait, TestScoping {
    private let runs: Int

    /// A suite hands it on to all its tests.
    public var isRecursive: Bool { true }

    fileprivate init(runs: Int) {
        self.runs = runs
    }

    /// Explores one case of a test. Swift Testing calls this.
    ///
    /// A test that has the trait from its suite and from itself is explored once, with its own number of runs.
    public func provideScope(
        for test: Test, testCase: Test.Case?, performing function: @Sendable () async throws -> Void
    ) async throws {
        guard testCase != nil, Run.current == nil else { return try await function() }
        let nearest: ExploredTrait = test.traits.compactMap { $0 as? ExploredTrait }.last ?? self
        try await co_explore(runs: nearest.runs, function)
    }
}

extension Trait where Self == ExploredTrait {
    /// Runs the test under 200 schedules, in virtual time, and fails it with the story of the first that fails.
    public static var explored: ExploredTrait { explored(runs: 200) }

    /// Runs the test under that many schedules, in virtual time, and fails it with the story of the first that fails.
    public static func explored(runs: Int) -> ExploredTrait { ExploredTrait(runs: runs) }
}
