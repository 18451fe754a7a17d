import CoTesting
import Foundation
import TestSupport
import Testing

private let runs = Locked<[String: Int]>([:])

/// Counts the runs of the tests inside it, and checks them afterwards.
private struct RunsExactly: TestTrait, SuiteTrait, TestScoping {
    let expected: [String: Int]

    func provideScope(for test: Test, testCase: Test.Case?, performing function: @Sendable () async throws -> Void)
        async throws
    {
        try await function()
        for (name, count) in runs.value { #expect(count == expected[name], "\(name)") }
    }
}

private func count(_ name: String) {
    runs.withLock { $0[name, default: 0] += 1 }
}

@Suite(RunsExactly(expected: ["suite's": 7, "own": 3, "first": 7, "second": 7, "main": 7]), .explored(runs: 7))
struct ExploredSuite {
    @Test func testIsInVirtualTime() async throws {
        count("suite's")
        try await Task.sleep(for: .seconds(3600))
        #expect(Date().timeIntervalSinceReferenceDate < 4000)
    }

    @Test(.explored(runs: 3)) func ownTraitWins() { count("own") }

    @Test(arguments: ["first", "second"]) func eachCaseIsExplored(name: String) { count(name) }

    @Test func synchronousTestRunsItsCoroutinesInside() throws {
        try co_run(on: CoPool.shared) { try co_delay(.seconds(3600)) }
        #expect((3600...4000).contains(Date().timeIntervalSinceReferenceDate))
    }

    @Test @MainActor func testOnTheMainActor() async {
        await confirmation { confirm in await Task { confirm() }.value }
        count("main")
    }
}

@Suite struct ExploredTraitFailures {
    @Test func raceFailsTheTestWithItsStory() async throws {
        let test = try #require(Test.current)
        let found = try await counterexample {
            try await withAsyncWatchdog {
                try await ExploredTrait.explored.provideScope(
                    for: test, testCase: Test.Case.current, performing: loseAnUpdate)
            }
        }
        #expect(found.error is Boom)
    }
}
