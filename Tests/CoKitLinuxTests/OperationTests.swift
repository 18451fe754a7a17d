import CoKitLinux
import Foundation
import TestSupport
import Testing

private func queue(width: Int) -> OperationQueue {
    let queue = OperationQueue()
    queue.maxConcurrentOperationCount = width
    return queue
}

@Suite struct OperationTests {
    @Test func operationHoldsItsPlaceAcrossSuspensions() async throws {
        let log = Locked<[String]>([])
        let serial = queue(width: 1)
        for (name, delay) in [("first", 20), ("second", 1)] {
            serial.co_addOperation {
                log.append("\(name)-sync")
                try co_delay(.milliseconds(delay))
                log.append("\(name)-async")
            }
        }
        serial.addOperation { log.append("ordinary") }
        try await withWatchdog { serial.waitUntilAllOperationsAreFinished() }
        #expect(log.value == ["first-sync", "first-async", "second-sync", "second-async", "ordinary"])
    }

    @Test func suspendedOperationsHoldNoThread() async throws {
        let wide = queue(width: 300)
        let (arrived, everyone) = (Locked(0), Promise<Void>())
        let operations = (0..<300).map { _ in
            wide.co_addOperation {
                if arrived.add(1) == 300 { everyone.fulfill(()) }
                try everyone.await()
            }
        }
        try await withWatchdog { wide.waitUntilAllOperationsAreFinished() }
        #expect(operations.allSatisfy { $0.isFinished && !$0.isExecuting })
    }

    @Test func dependentsWaitForTheWholeBody() async throws {
        let log = Locked<[Int]>([])
        let wide = queue(width: 4)
        wide.isSuspended = true
        let third = wide.co_addOperation { log.append(3) }
        let first = wide.co_addOperation {
            try co_delay(.milliseconds(10))
            log.append(1)
        }
        third.addDependency(wide.co_addOperation(after: [first]) { log.append(2) })
        wide.isSuspended = false
        try await withWatchdog { third.waitUntilFinished() }
        #expect(log.value == [1, 2, 3])
    }

    @Test func cancellingUnwindsARunningBodyAndSkipsAWaitingOne() async throws {
        let log = Locked<[String]>([])
        let (serial, started) = (queue(width: 1), Promise<Void>())
        let running = serial.co_addOperation {
            defer { log.append("unwound") }
            started.fulfill(())
            try co_delay(.seconds(3_600))
        }
        let waiting = serial.co_addOperation { log.append("skipped") }
        serial.co_addOperation { log.append("next") }
        try await withAsyncWatchdog { try await started.value }
        #expect(running.isExecuting && !waiting.isExecuting)
        waiting.cancel()
        running.cancel()
        try await withWatchdog { serial.waitUntilAllOperationsAreFinished() }
        #expect(log.value == ["unwound", "next"])
    }

    @Test func cancelsThatRaceWithStartsNeverStallTheQueue() async throws {
        let (wide, live) = (queue(width: 3), Locked(0))
        try await withWatchdog {
            for round in 0..<300 {
                for _ in 0..<3 {
                    wide.co_addOperation {
                        live.add(1)
                        defer { live.add(-1) }
                        try co_delay(.seconds(3_600))
                    }
                }
                usleep(UInt32(round % 10 * 20))
                wide.cancelAllOperations()
                wide.waitUntilAllOperationsAreFinished()
                #expect(live.value == 0)
            }
        }
    }

    @Test func bodyRunsOnTheUnderlyingQueue() async throws {
        let (key, underlying) = (DispatchSpecificKey<Int>(), DispatchQueue(label: "underlying"))
        underlying.setSpecific(key: key, value: 7)
        let (serial, seen) = (queue(width: 1), Locked<Int?>(nil))
        serial.underlyingQueue = underlying
        serial.co_addOperation {
            try co_delay(.milliseconds(1))
            seen.set(DispatchQueue.getSpecific(key: key))
        }
        try await withWatchdog { serial.waitUntilAllOperationsAreFinished() }
        withExtendedLifetime(underlying) { #expect(seen.value == 7) }
    }

    @Test func runLoopRunsCoroutinesInOrderOnItsThreadAndThenReturns() async throws {
        let log = Locked<[Int]>([])
        try await withWatchdog {
            let thread = pthread_self()
            do {
                let scheduler = RunLoop.current.co_scheduler
                for index in 0..<3 { co_launch(on: scheduler) { log.append(index) } }
                co_launch(on: scheduler) {
                    try co_delay(.milliseconds(5))
                    _ = try FileManager.default.co_fileExists(atPath: "/").await()
                    log.append(pthread_self() == thread ? 3 : -1)
                }
            }
            RunLoop.current.run()
        }
        #expect(log.value == [0, 1, 2, 3])
    }

    @Test func sleepingRunLoopIsWokenFromAnotherThread() async throws {
        let ran = Locked(false)
        try await withWatchdog {
            let loop = Locked(RunLoop.current)
            loop.value.add(Timer(timeInterval: 3_600, repeats: false) { _ in }, forMode: .default)
            DispatchQueue.global().asyncAfter(deadline: .now() + .milliseconds(10)) {
                loop.value.co_scheduler.scheduleTask { ran.set(true) }
            }
            while !ran.value { _ = loop.value.run(mode: .default, before: .distantFuture) }
        }
        #expect(ran.value)
    }

    @Test func busyCoroutineDoesNotStarveTheRunLoopsTimers() async throws {
        let (fired, turns) = (Locked(false), Locked(0))
        try await withWatchdog {
            co_launch(on: RunLoop.current.co_scheduler) {
                RunLoop.current.add(
                    Timer(timeInterval: 0.005, repeats: false) { _ in fired.set(true) }, forMode: .default)
                while !fired.value {
                    turns.add(1)
                    try co_pause()
                }
            }
            RunLoop.current.run()
        }
        #expect(fired.value && turns.value > 0)
    }
}
