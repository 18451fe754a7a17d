import CoTesting
import Foundation
import TestSupport
import Testing

@Suite struct Time {
    @Test func clocksAreVirtualInsideAndNeverEarly() async throws {
        let lengths = try await asyncOutcomes {
            let start = (ContinuousClock.now, SuspendingClock.now, Date(), co_now())
            try await Task.sleep(for: .seconds(1000))
            try await Task.sleep(nanoseconds: 1_000_000_000_000)
            try await Task { @MainActor in try await SuspendingClock().sleep(for: .seconds(1000)) }.value
            let length = start.0.duration(to: .now)
            #expect(start.1.duration(to: .now) == length && co_now() - start.3 == length)
            #expect(Date().timeIntervalSince(start.2) == length / .seconds(1))
            return length
        }
        #expect(lengths.min() == .seconds(3000) && lengths.max() == .seconds(3300))
        #expect(Date().timeIntervalSinceReferenceDate > 1e8)
    }

    @Test(arguments: [(90, 100, 2), (100, 110, 2), (100, 100, 2), (100, 125, 1)])
    func timersWithinATenthComeInEitherOrder(first: Int, second: Int, orders: Int) async throws {
        let ofTasks = try await asyncOutcomes {
            let order = Locked<[Int]>([])
            await withThrowingTaskGroup { group in
                for (index, delay) in [first, second].enumerated() {
                    group.addTask {
                        try await Task.sleep(for: .milliseconds(delay))
                        order.append(index)
                    }
                }
            }
            return order.value
        }
        let ofADeadline = try await outcomes {
            (try? co_timeout(.milliseconds(second)) { try co_delay(.milliseconds(first)) }) == nil
        }
        #expect(ofTasks.count == orders && ofADeadline.count == orders)
    }

    @Test func pollingLetsTimePassButWorkDoesNot() async throws {
        try await exploreAsync(runs: 10) {
            let counter = Counter()
            Task {
                try await Task.sleep(for: .seconds(5))
                await counter.increment()
            }
            while await counter.value == 0 { await Task.yield() }
        }
        try await explore(runs: 10) {
            let channel = Chan<Int>(capacity: 2000)
            try co_timeout(.milliseconds(1)) { for number in 0..<2000 { try channel.send(number) } }
        }
    }

    @Test func cancelledSleepEndsAtOnceAndThreadSleepIsVirtual() async throws {
        try await exploreAsync(runs: 20) {
            let start = ContinuousClock.now
            let sleeper = Task { try await Task.sleep(for: .seconds(60)) }
            sleeper.cancel()
            await #expect(throws: CancellationError.self) { try await sleeper.value }
            #expect(ContinuousClock.now == start)
        }
        try await explore(runs: 2) {
            let start = co_now()
            Thread.sleep(forTimeInterval: 3600)
            #expect(co_now() - start >= .seconds(3600))
        }
    }
}
