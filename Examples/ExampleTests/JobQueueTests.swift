import Glibc
import Testing

@Suite struct JobQueueTests {
    @Test(arguments: [SIGINT, SIGTERM])
    func signalStopsItWithEveryAcceptedJobInTheJournal(signal: Int32) async throws {
        let queue = try ChildProcess(builtExecutable("job-queue"))
        try await withAsyncWatchdog {
            while !queue.stdout.contains("20!") { try await Task.sleep(for: .milliseconds(10)) }
        }
        queue.send(signal)
        let outcome = try await queue.wait()
        #expect(outcome.status == 0)
        #expect(outcome.stderr == "")

        let lines = outcome.stdout.split(separator: "\n")
        let batches = lines.filter { $0.hasPrefix("journal:") }.map { $0.split(separator: " ").dropFirst() }
        let entries = batches.joined().map(String.init)
        let failed = entries.count / 20
        #expect(entries.sorted() == (1...entries.count).map { $0 % 20 == 0 ? "\($0)!" : "\($0)" }.sorted())
        #expect(batches.allSatisfy { (1...10).contains($0.count) })
        #expect(lines.contains("stopped: \(entries.count) accepted, \(failed) failed"))
        #expect(lines.count { $0 == "a worker starts" } == 3 + failed)
    }
}
