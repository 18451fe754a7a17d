import CoTesting
import Testing
import XCTest

private actor Counter {
    var value = 0
    func set(_ new: Int) { value = new }
}

private struct LostUpdate: Error {}

private func incrementTwice() async -> Int {
    let counter = Counter()
    let other = Task { await counter.set(counter.value + 1) }
    await counter.set(counter.value + 1)
    await other.value
    return await counter.value
}

@Test func failedExpectationIsACounterexample() async throws {
    let found = try await #require(throws: CoCounterexample.self) {
        try await co_explore { #expect(await incrementTwice() == 2) }
    }
    #expect(found.steps.contains { $0.contains("Races.swift:") })
}

final class Races: XCTestCase {
    func testAsyncCode() async throws {
        do {
            try await co_explore {
                try await Task.sleep(for: .seconds(3600))
                if await Task(operation: { @MainActor in await incrementTwice() }).value != 2 { throw LostUpdate() }
            }
            XCTFail("no schedule failed")
        } catch let found as CoCounterexample {
            XCTAssert(found.error is LostUpdate)
        }
    }

    func testCoroutines() {
        XCTAssertThrowsError(try co_explore { _ = try Chan<Int>().receive() }) {
            XCTAssertEqual(($0 as? CoCounterexample)?.error as? CoError, .deadlock)
        }
    }
}
