import CoCore
import Foundation
import TestSupport
import Testing

/// Every test of CoCore. They run one at a time, since failures, unhandled errors and live counts are process-wide.
@Suite(.serialized) enum Contract {}

typealias Body = @Sendable () throws -> Void

/// True when no other suite shares the process, so that process-wide counts are exact.
let runsAlone = ProcessInfo.processInfo.environment["COKIT_CENSUS"] == "1"

/// Runs `body` in a coroutine on each kind of scheduler, the simulator included.
func everywhere(file: String = #filePath, line: Int = #line, _ body: @escaping Body) async {
    await on(Venue.allCases, file: file, line: line, body)
}

/// For a body that involves other threads, which the simulator does not wait for.
func inRealTime(file: String = #filePath, line: Int = #line, _ body: @escaping Body) async {
    await on(Venue.real, file: file, line: line, body)
}

/// For a body that asserts on time, under several schedules.
func inVirtualTime(file: String = #filePath, line: Int = #line, _ body: @escaping Body) async {
    for seed in UInt64(0)..<8 {
        await outside("seed \(seed)", file: file, line: line) { try co_simulate(seed: seed, body) }
    }
}

/// Runs `body` on each real scheduler, once for each kind of waiter.
func withEachWaiter(
    file: String = #filePath, line: Int = #line, _ body: @escaping @Sendable (Waiter) throws -> Void
) async {
    await on([.simulation], file: file, line: line) { try body(.coroutine) }
    for waiter in Waiter.allCases {
        for venue in Venue.real {
            await outside("\(venue), \(waiter) waiter", file: file, line: line) { try venue.run { try body(waiter) } }
        }
    }
}

func on(_ venues: [Venue], file: String = #filePath, line: Int = #line, _ body: @escaping Body) async {
    for venue in venues {
        await outside("\(venue)", file: file, line: line) { try venue.run(body) }
    }
}

/// Runs `body` on a plain thread, with no coroutine and no task around it.
func outside(_ label: String = "thread", file: String = #filePath, line: Int = #line, _ body: @escaping Body) async {
    await audit(label, file: file, line: line) { try await withWatchdog { try body() } }
}

func inTask(file: String = #filePath, line: Int = #line, _ body: @escaping @Sendable () async throws -> Void) async {
    await audit("task", file: file, line: line) { try await withAsyncWatchdog { try await body() } }
}

/// Runs one case, checks that it left nothing behind, and lists its failures under the current test.
private func audit(_ label: String, file: String, line: Int, _ run: () async throws -> Void) async {
    UnhandledErrors.reset()
    let before = liveCounts()
    do {
        try await run()
        // Other threads may still be releasing what the body used.
        let deadline = ContinuousClock.now + watchdogLimit / 6
        while liveCounts() != before || UnhandledErrors.areMissing, ContinuousClock.now < deadline {
            try await Task.sleep(for: .microseconds(200))
        }
        checkEqual(liveCounts(), before, "live counts", file: file, line: line)
        UnhandledErrors.verify(file: file, line: line)
    } catch {
        fail("threw \(error)", file: file, line: line)
    }
    for failure in takeFailures() {
        Issue.record("[\(label)] \(failure.message)", sourceLocation: failure.location)
    }
}

private func liveCounts() -> [String: Int] {
    guard runsAlone else { return [:] }
    // Made on first use and never freed, so they belong in the starting counts.
    _ = (CoScope.global, CoPool.shared)
    return ["coroutines": Census.coroutines, "stacks": Census.stacks, "objects": Census.objects]
}
