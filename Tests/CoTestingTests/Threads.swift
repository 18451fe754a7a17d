import CoTesting
import Foundation
import Synchronization
import TestSupport
import Testing

private final class Flag: Sendable {
    let isRaised = Atomic(false)
    let count = Mutex(0)
}

/// What blocks a real thread, inside a run.
@Suite struct Threads {
    @Test func resumingUnderALockAgainstAHandlerIsADeadlockThatNamesBoth() async throws {
        let line = #line
        let found = try await counterexample {
            try await exploreAsync {
                let sleeper = Locked<CheckedContinuation<Void, Never>?>(nil)
                let waiter = Task {
                    await withTaskCancellationHandler {
                        await withCheckedContinuation { sleeper.set($0) }
                    } onCancel: {
                        sleeper.withLock { $0.take() }?.resume()
                    }
                }
                while sleeper.value == nil { await Task.yield() }
                let ringer = Task { sleeper.withLock { $0.take()?.resume() } }
                waiter.cancel()
                await ringer.value
            }
        }
        #expect(CoError.deadlock ~= found.error)
        #expect("\(found.error)".contains(/the body waits on a lock that task \d holds/), "\(found)")
        #expect("\(found.error)".contains("waits on a lock of the runtime's or a library's that the body holds"))
        #expect(
            found.steps.contains {
                $0.contains(/the body cancels task \d/) && $0.hasSuffix("Threads.swift:\(line + 13)")
            })
        #expect(
            found.steps.contains { $0.contains(" resumes ") && $0.hasSuffix("Threads.swift:\(line + 12)") }, "\(found)")
        #expect(found.steps.contains { $0.contains(" takes a lock at ") })
    }

    @Test func locksAndQueuesOfADeadlockAreFreeAfterwards() async throws {
        let (lock, flag, queue) = (NSLock(), Flag(), DispatchQueue(label: "kept"))
        let found = try await counterexample {
            try await explore {
                queue.sync { lock.withLock { flag.count.withLock { _ in flag.count.withLock { _ in } } } }
            }
        }
        #expect(found.description.contains("waits on a Mutex") && found.description.contains("Replay it"), "\(found)")
        try await withWatchdog { queue.sync { lock.withLock { flag.count.withLock { $0 += 1 } } } }
    }

    @Test func lockCanBeFoundTakenAndItsWaitCanRunOut() async throws {
        let results = try await outcomes {
            let lock = NSLock()
            let holder = co_launch { lock.withLock { Thread.sleep(forTimeInterval: 10) } }
            let (tried, waited) = (
                lock.try()
                    && {
                        lock.unlock()
                        return true
                    }(), lock.lock(before: Date() + 1)
            )
            if waited { lock.unlock() }
            try holder.join()
            return [tried, waited]
        }
        #expect(results == [[true, true], [true, false], [false, false]])
    }

    @Test func readersShareALockThatAWriterHasAlone() async throws {
        let most = try await outcomes {
            nonisolated(unsafe) let lock = UnsafeMutablePointer<pthread_rwlock_t>.allocate(capacity: 1)
            pthread_rwlock_init(lock, nil)
            defer { lock.deallocate() }
            let (inside, most) = (Locked(0), Locked(0))
            try co_group { group in
                for weight in [1, 1, 10] {
                    try group.launch {
                        _ = weight == 1 ? pthread_rwlock_rdlock(lock) : pthread_rwlock_wrlock(lock)
                        let sum = inside.add(weight)
                        if sum != 10 { most.withLock { $0 = max($0, sum) } }
                        inside.add(-weight)
                        pthread_rwlock_unlock(lock)
                    }
                }
            }
            return most.value
        }
        #expect(most == [1, 2])
    }

    @Test func mutexThatIsHeldThroughASwitchMakesOthersWait() async throws {
        try await exploreAsync {
            let (flag, inner) = (Flag(), Locked(0))
            await withTaskGroup { group in
                for _ in 0..<3 { group.addTask { flag.count.withLock { $0 = inner.add(1) } } }
            }
            #expect(flag.count.withLock { $0 } == 3)
        }
    }

    @Test func mainActorAndMainQueueRunOneThingAtATime() async throws {
        try await exploreAsync {
            let inside = Locked(0)
            let visit: @Sendable () -> Void = {
                dispatchPrecondition(condition: .onQueue(.main))
                #expect(inside.add(1) == 1 && inside.add(-1) == 0 && Thread.isMainThread)
            }
            await withTaskGroup { group in
                group.addTask { await MainActor.run(body: visit) }
                group.addTask { DispatchQueue.main.sync(execute: visit) }
                group.addTask {
                    await withCheckedContinuation { done in
                        DispatchQueue.main.async {
                            visit()
                            done.resume()
                        }
                    }
                }
            }
        }
    }

    @Test func queuesKeepTheirOrderTheirKeysAndTheirSuspensions() async throws {
        let orders = try await outcomes {
            let (key, base, order) = (DispatchSpecificKey<Int>(), DispatchQueue(label: "base"), Locked<[Int]>([]))
            let (queue, group) = (DispatchQueue(label: "top", target: base), DispatchGroup())
            base.setSpecific(key: key, value: 10)
            queue.suspend()
            for step in 1...2 {
                queue.async(group: group) { order.append(step + (DispatchQueue.getSpecific(key: key) ?? 0)) }
            }
            #expect(group.wait(timeout: .now() + 60) == .timedOut)
            DispatchQueue.concurrentPerform(iterations: 2) { order.append($0) }
            queue.resume()
            group.wait()
            return order.value
        }
        #expect(orders == [[0, 1, 11, 12], [1, 0, 11, 12]])
    }

    @Test func groupsAndTargetsMayBeDroppedWhileTheyHaveWork() async throws {
        let body: @Sendable () async -> Void = {
            await withCheckedContinuation { done in
                let queue = DispatchQueue(
                    label: "top", attributes: .initiallyInactive, target: DispatchQueue(label: "base"))
                let group = DispatchGroup()
                queue.async(group: group) { usleep(1000) }
                group.notify(queue: queue) { done.resume() }
                queue.activate()
            }
        }
        try await exploreAsync(body)
        try await withAsyncWatchdog { await body() }
    }

    @Test func coroutinesAreInterruptedAtLocksOnlyWhereTheyCouldRunInParallel() async throws {
        func totals(on scheduler: any CoroutineScheduler & Sendable, visiting: Bool) async throws -> Set<Int> {
            try await outcomes {
                let total = Locked(0)
                let add: @Sendable () -> Void = { total.set(total.value + 1) }
                let both = (0..<2).map { _ in
                    visiting
                        ? co_launch { try scheduler.await { add() } }
                        : co_launch(on: scheduler) { try co_launch { add() }.join() }
                }
                for each in both { try each.join() }
                return total.value
            }
        }
        for visiting in [false, true] {
            #expect(try await totals(on: CoPool(threads: 2), visiting: visiting) == [1, 2])
            #expect(try await totals(on: CoPool(threads: 1), visiting: visiting) == [2])
            #expect(try await totals(on: DispatchQueue.main, visiting: visiting) == [2])
        }
    }

    @Test func expectationInABlockFailsTheRun() async throws {
        let found = try await counterexample {
            try await explore { DispatchQueue(label: "q").async { #expect(Bool(false)) } }
        }
        #expect(found.steps.last?.hasPrefix("block 1 on \"q\" (from Threads.swift:") == true, "\(found)")
    }

    @Test func taskLeftWaitingIsCancelledByTheEndOfTheSearch() async throws {
        let alive = Locked(0)
        try await exploreAsync(runs: 5) {
            alive.add(1)
            Task {
                for await _ in AsyncStream(Int.self, { _ in }) {}
                alive.add(-1)
            }
        }
        #expect(alive.value == 0)
    }

    @Test(.disabled(if: isSanitized, "a sanitizer delays the signal that interrupts a step"))
    func loopThatTheRuntimeCannotSeeStillLetsOthersRun() async throws {
        try await exploreAsync(runs: 10) {
            let flag = Flag()
            Task { flag.isRaised.store(true, ordering: .releasing) }
            while !flag.isRaised.load(ordering: .acquiring) { continue }
        }
    }

    @Test(.disabled(if: isSanitized, "a sanitizer delays the signal that interrupts a step"))
    func stepThatNeverEndsIsReportedWithItsStack() async {
        // In a process of its own, since no other run could have a turn meanwhile.
        await #expect(processExitsWith: .success) { try await spinForEver() }
    }
}

private func spinForEver() async throws {
    let line = #line
    let found = try await counterexample {
        try await explore {
            let flag = Flag()
            while !flag.isRaised.load(ordering: .acquiring) { continue }
        }
    }
    #expect("\(found.error)".contains("not ended") && "\(found.error)".contains("Threads.swift:\(line + 4)"))
    #expect(found.steps.count < 10)
}
