import CoCore
import TestSupport
import Testing

/// Holds a lock, in a coroutine of its own, until the result is cancelled.
private func hold(_ withLock: @escaping @Sendable (() throws -> Void) throws -> Void) -> Attempt<Void> {
    begin { try withLock(waitForever) }
}

extension Contract {
    @Suite struct Locks {
        @Test func waitQueueWaitsOnlyOnTheExpectedValueAndWakesInOrder() async {
            await everywhere {
                let queue = CoWaitQueue(5)
                check(try !queue.wait(ifEqual: 4) && !queue.wakeOne())
                let waiters = (0..<4).map { _ in begin { try queue.wait(ifEqual: 5) } }
                waiters[0].cancel()
                checkCancelled { try waiters[0].finish() }
                checkEqual(
                    [queue.add(2), queue.replace(0, with: 1), queue.replace(7, with: 8), queue.value], [7, 7, 7, 8])
                check(try queue.wakeOne() && waiters[1].finish())
                check(waiters[2].isWaiting && waiters[3].isWaiting)
                checkEqual(queue.wakeAll(), 2)
                check(try waiters[2].finish() && waiters[3].finish())
                try whileCancelled { checkCancelled { try queue.wait(ifEqual: 0) } }
            }
        }

        @Test func waitQueueInASelectUsesAWakeOnlyWhenChosen() async {
            await everywhere {
                let queue = CoWaitQueue()
                let wake: SelectCase<Bool?> = queue.onWake(ifEqual: 0) { $0 }
                checkEqual(try co_select(wake, .after(soon) { nil }), nil)
                check(!queue.wakeOne())
                let selector = begin { try co_select(queue.onWake(ifEqual: 0) { $0 }, .after(never) { false }) }
                check(try queue.wakeOne(setting: 1, otherwise: 2) && selector.finish())
                checkEqual(try co_select(wake), false)
            }
        }

        @Test func mutexGoesInOrderAndSurvivesErrorsAndCancellation() async {
            await everywhere {
                let (mutex, order) = (CoMutex(), Locked<[Int]>([]))
                let waiters = try mutex.withLock {
                    let waiters = (0..<4).map { number in
                        begin {
                            try mutex.withLock {
                                order.append(number)
                                try co_pause()
                                if number == 2 { throw Boom() }
                            }
                        }
                    }
                    waiters[1].cancel()
                    checkCancelled { try waiters[1].finish() }
                    return waiters
                }
                try mutex.withLock { order.append(4) }
                checkThrows(Boom()) { try waiters[2].finish() }
                checkEqual(order.value, [0, 2, 3, 4])
                try whileCancelled { checkCancelled { try mutex.withLock { fail("it ran") } } }
            }
        }

        /// Each holder hands over to the other thread, so the line is a convoy from the first turn to the last.
        @Test func convoyAcrossThreadsKeepsItsOrder() async {
            await on([.run]) {
                let (mutex, order, pools) = (CoMutex(), Locked<[Int]>([]), [CoPool(threads: 1), CoPool(threads: 1)])
                let holder = hold { try mutex.withLock($0) }
                let waiters = try (0..<80).map { number in
                    try pools[number % 2].await { begin { try mutex.withLock { order.append(number) } } }
                }
                holder.cancel()
                for waiter in waiters { try waiter.finish() }
                checkEqual(order.value, Array(0..<80))
            }
        }

        @Test func lockingALockThatYouHoldIsADeadlock() async {
            let body: Body = {
                let (mutex, lock) = (CoMutex(), CoReadWriteLock())
                try mutex.withLock {
                    checkContains(checkThrows(CoError.deadlock) { try mutex.withLock {} }, "already holds")
                    checkThrows(CoError.deadlock) { try co_sequence(Int.self) { try mutex.withLock {} }.next() }
                }
                for inner in [lock.withReadLock, lock.withWriteLock] as [(() throws -> Void) throws -> Void] {
                    _ = try lock.withWriteLock { checkThrows(CoError.deadlock) { try inner {} } }
                }
                _ = try lock.withReadLock { checkThrows(CoError.deadlock) { try lock.withWriteLock {} } }
            }
            await everywhere(body)
            await outside("thread", body)
        }

        @Test func ofTwoThatLockInOppositeOrdersExactlyOneIsRefused() async {
            await everywhere {
                let (mutexes, meeting, refusals) = ([CoMutex(), CoMutex()], Chan<Void>(), Log([]))
                _ = try (0..<2).co_map { side in
                    try mutexes[side].withLock {
                        if side == 0 { try meeting.send(()) } else { try meeting.receive() }
                        do { try mutexes[1 - side].withLock {} } catch { refusals.append("\(error)") }
                    }
                }
                checkEqual(refusals.value.count, 1)
                checkContains(refusals.value.joined(), "deadlock", "waits for a lock held by")
            }
        }

        @Test func generatorCanCarryAMutexToAnotherConsumer() async {
            await on([.run]) {
                let mutex = CoMutex()
                let holder = Locked(co_sequence(Int.self) { yield in try mutex.withLock { try yield(1) } })
                checkEqual(try begin { try holder.value.next() }.finish(), 1)
                let waiter = begin { try mutex.withLock { 2 } }
                check(waiter.isWaiting)
                holder.value.cancel()
                checkEqual(try waiter.finish(), 2)
            }
        }

        @Test func readersShareAndNobodyOvertakes() async {
            await everywhere {
                let (lock, log, together) = (CoReadWriteLock(), Log([]), Chan<Void>())
                let readers = [hold { try lock.withReadLock($0) }, hold { try lock.withReadLock($0) }]
                let line = [
                    begin { try lock.withWriteLock { log.append("write") } },
                    begin { try lock.withReadLock { try together.send(()) } },
                    begin { try lock.withReadLock { log.append("read \(try together.receive())") } },
                    begin { try lock.withWriteLock { log.append("write again") } },
                ]
                for reader in readers {
                    try letOthersRun()
                    check(line.allSatisfy(\.isWaiting))
                    reader.cancel()
                }
                for attempt in line { try attempt.finish() }
                checkEqual(log.value, ["write", "read ()", "write again"])
            }
        }

        @Test func cancelledWriterLetsTheReadersBehindItIn() async {
            await everywhere {
                let lock = CoReadWriteLock()
                try lock.withReadLock {
                    let (writer, reader) = (begin { try lock.withWriteLock {} }, begin { try lock.withReadLock {} })
                    check(reader.isWaiting)
                    writer.cancel()
                    try reader.finish()
                    checkCancelled { try writer.finish() }
                }
            }
        }

        @Test func locksExcludeUnderRacingDeadlines() async {
            await on([.pool, .globalQueue, .simulation]) {
                let (mutex, lock, inMutex, inLock) = (CoMutex(), CoReadWriteLock(), Locked(0), Locked(0))
                @Sendable func occupy(_ room: Locked<Int>, weight: Int) throws {
                    defer { room.add(-weight) }
                    check(room.add(weight) <= 100, "it is shared with a writer")
                    try co_pause()
                }
                _ = try (0..<6).co_map { number in
                    for round in 0..<300 {
                        _ = try? co_timeout(.microseconds(round % 7 * 30)) {
                            switch (number + round) % 3 {
                            case 0: try mutex.withLock { try occupy(inMutex, weight: 100) }
                            case 1: try lock.withWriteLock { try occupy(inLock, weight: 100) }
                            default: try lock.withReadLock { try occupy(inLock, weight: 1) }
                            }
                        }
                    }
                }
                try mutex.withLock { try lock.withWriteLock {} }
            }
        }
    }
}
