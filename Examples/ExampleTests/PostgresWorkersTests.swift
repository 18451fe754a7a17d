import Foundation
import Testing

private let hasPostgres = FileManager.default.fileExists(atPath: "/usr/lib/postgresql")

@Suite struct PostgresWorkersTests {
    @Test(.enabled(if: hasPostgres, "PostgreSQL is not installed"))
    func slowJobsAreStoppedAndTheRestAnswered() async throws {
        let withServer = checkoutRoot.appendingPathComponent("Tests/Nonblocking/servers.py")
        let outcome = try await runProcess(withServer, [builtExecutable("postgres-workers").path])
        #expect(outcome.status == 0)
        #expect(outcome.stderr == "")
        // A busy machine may make other jobs late too.
        let lines = outcome.stdout.split(separator: "\n")
        let stopped = lines.dropLast().compactMap { Int($0.split(separator: " ")[1]) }
        #expect(stopped.contains(50) && stopped.contains(100) && stopped.count < 50)
        let sum = (1...100).filter { !stopped.contains($0) }.map { $0 * $0 }.reduce(0, +)
        #expect(lines.last == "the other squares add up to \(sum)")
    }

    @Test func missingServerIsOneLine() async throws {
        let folder = try TemporaryFolder()
        defer { folder.remove() }
        let outcome = try await runProcess(
            builtExecutable("postgres-workers"), environment: ["PGHOST": folder.path, "PGHOSTADDR": ""])
        #expect(outcome.status == 1)
        #expect(outcome.stderr.hasPrefix("postgres-workers: connection to server on socket"))
        #expect(outcome.stderr.split(separator: "\n").count == 1)
    }
}
