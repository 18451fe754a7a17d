import CoTesting
import TestSupport
import XCTest

final class UnderXCTest: XCTestCase, @unchecked Sendable {  // The tests share nothing but XCTest's own state.
    private func failure(of body: @escaping @Sendable () async throws -> Void) async throws -> String {
        do { try await exploreAsync(body) } catch let found as CoCounterexample { return found.description }
        return "none"
    }

    func testFulfillmentTakesVirtualTime() async throws {
        try await exploreAsync {
            let (first, second, never) = (XCTestExpectation(), XCTestExpectation(), XCTestExpectation())
            never.isInverted = true
            let other = Task { await self.fulfillment(of: [never], timeout: 1) }
            Task {
                try await Task.sleep(for: .seconds(2))
                first.fulfill()
                second.fulfill()
            }
            await self.fulfillment(of: [first, second], timeout: 60, enforceOrder: true)
            await other.value
        }
    }

    func testTimeoutFailsTheRunAndNotTheTest() async throws {
        let found = try await failure {
            await self.fulfillment(of: [XCTestExpectation(description: "bell")], timeout: 30)
        }
        XCTAssert(found.contains("bell") && found.contains("Replay it"), found)
    }

    func testFailedAssertionFailsTheRunAndNotTheTest() async throws {
        let line = #line
        let found = try await failure {
            let counter = Counter()
            let other = Task { await counter.set(counter.value + 1) }
            await counter.set(counter.value + 1)
            await other.value
            let total = await counter.value
            XCTAssertEqual(total, 2)
        }
        XCTAssert(found.contains("UnderXCTest.swift:\(line + 7)") && found.contains("forced switch"), found)
    }
}
