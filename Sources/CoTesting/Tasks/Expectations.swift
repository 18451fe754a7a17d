import CoCore
import Testing

/// What a counterexample holds when one of Swift Testing's expectations failed.
struct FailedExpectation: Error, CustomStringConvertible {
    let issue: Issue

    var location: String? { issue.sourceLocation.map { "\($0.fileID):\($0.line)" } }

    var description: String { "\(issue)" + (location.map { " at \($0)" } ?? "") }

    /// Whether the caller is one of Swift Testing's tests.
    static var isPossible: Bool { Test.current != nil }

    /// Calls `explore`. Issues that its runs record fail those runs, and the test hears only of the counterexample.
    static func failRuns(during explore: @Sendable () throws -> Void) async throws {
        guard let test: Test = Test.current else { return try explore() }
        let trait: IssueHandlingTrait = .filterIssues { (issue: Issue) -> Bool in
            guard issue.isFailure, let run: Run = Run.current else { return true }
            run.fail(FailedExpectation(issue: issue))
            return false
        }
        try await trait.provideScope(for: test, testCase: Test.Case.current) { try explore() }
    }
}
