import CoTesting
import TestSupport
import Testing

@Suite struct Failures {
    @Test func bodyThatPassesRunsAsOftenAsAsked() async throws {
        let runs = Locked(0)
        try await explore(runs: 7) { runs.add(1) }
        try await exploreAsync(runs: 5) { runs.add(10) }
        try await explore(runs: 0) { throw Boom() }
        #expect(runs.value == 57)
        await #expect(throws: CoError.misuse) { try await explore(runs: -1) {} }
    }

    @Test func errorOfAChildFailsTheRun() async throws {
        let found = try await counterexample { try await explore { co_launch(name: "child") { throw Boom() } } }
        #expect(found.error is Boom)
        #expect(found.steps.last?.contains("\"child\"") == true)
    }

    @Test func failedExpectationFailsTheRunAndNotTheTest() async throws {
        let line = #line
        let bodies: [@Sendable () async throws -> Void] = [
            { #expect(line == 0) },
            { await Task { #expect(line == 0) }.value },
            { await Task.detached { #expect(line == 0) }.value },
            { await Task { @MainActor in #expect(line == 0) }.value },
            { try await co_async { #expect(line == 0) }.value },
            { try #require(line == 0) },
        ]
        for (index, body) in bodies.enumerated() {
            let found = try await counterexample { try await exploreAsync(body) }
            #expect("\(found.error)".contains("Failures.swift:\(line + 2 + index)"))
        }
        let found = try await counterexample { try await explore { co_launch { #expect(line == 0) } } }
        #expect("\(found.error)".contains("Expectation failed"))
    }

    @Test func deadlockOfCoroutinesSaysWhoWaitsAndUnwindsThem() async throws {
        let alive = Locked(0)
        let found = try await counterexample {
            try await explore {
                try co_launch(name: "reader") {
                    alive.add(1)
                    defer { alive.add(-1) }
                    try co_shield { _ = try Chan<Int>().receive() }
                }.join()
            }
        }
        #expect(CoError.deadlock ~= found.error)
        #expect("\(found.error)".contains("reader") && "\(found.error)".contains("a channel receive"))
        #expect(alive.value == 0)
    }

    @Test func deadlockOfTasksSaysWhereTheyWait() async throws {
        let line = #line
        let found = try await counterexample {
            try await co_explore {
                async let stuck: Void = withUnsafeContinuation { (_: UnsafeContinuation<Void, Never>) in _ = line }
                await stuck
            }
        }
        #expect(CoError.deadlock ~= found.error)
        #expect("\(found.error)".contains("the body waits"))
        #expect("\(found.error)".contains("Failures.swift:\(line + 3)"))
    }

    @Test func livelockMeetsTheLimitOfSteps() async throws {
        let spinning = try await counterexample { try await explore { while true { try? co_pause() } } }
        #expect("\(spinning.error)".contains("1000000 steps"))
        #expect(spinning.steps.count < 300)
    }

    @Test func whatTheBodyLeavesBehindIsCancelled() async throws {
        let alive = Locked(0)
        try await exploreAsync(runs: 20) {
            alive.add(2)
            Task {
                defer { alive.add(-1) }
                while true { try await Task.sleep(for: .seconds(1)) }
            }
            co_launch {
                defer { alive.add(-1) }
                _ = try Chan<Int>().receive()
            }
        }
        #expect(alive.value == 0)
        try await exploreAsync(runs: 2) { Task { while true { await Task.yield() } } }
    }

    @Test func explorationsDoNotNest() async throws {
        let found = try await counterexample { try await explore { try co_explore {} } }
        #expect(CoError.misuse ~= found.error)
    }
}
