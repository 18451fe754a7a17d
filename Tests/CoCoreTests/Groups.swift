import CoCore
import Dispatch
import TestSupport
import Testing

/// Records how many callers were inside `occupy` at once.
private struct Occupancy {
    private let inside = Locked(0)
    let peak = Locked(0)

    func occupy() throws {
        let count = inside.add(1)
        defer { inside.add(-1) }
        peak.withLock { $0 = max($0, count) }
        try co_delay(.microseconds(200))
    }
}

extension Contract {
    @Suite struct Groups {
        @Test func groupReturnsOnlyWhenAllItsCoroutinesHaveEnded() async {
            await everywhere {
                let ended = Locked(0)
                let value = try co_group { group in
                    for _ in 0..<3 {
                        try group.launch {
                            try co_delay(soon)
                            try group.launch {
                                try co_delay(soon)
                                ended.add(1)
                            }
                        }
                    }
                    return "value"
                }
                check(value == "value" && ended.value == 3)
            }
        }

        @Test func firstErrorCancelsTheRestAndIsRethrown() async {
            await everywhere {
                for bodyThrows in [false, true] {
                    let (started, cleanedUp) = (Promise<Void>(), Locked(false))
                    checkThrows(Boom()) {
                        try co_group { group in
                            try group.launch {
                                started.fulfill(())
                                checkCancelled { try waitForever() }
                                try co_shield { try co_delay(soon) }
                                cleanedUp.set(true)
                            }
                            try started.await()
                            if bodyThrows { throw Boom() }
                            try group.launch { throw Boom() }
                            try waitForever()
                        }
                    }
                    check(cleanedUp.value && co_isActive())
                }
            }
        }

        @Test func laterErrorInAGroupDoesNotVanish() async {
            await inVirtualTime {
                UnhandledErrors.expect(Boom(id: 2))
                checkThrows(Boom(id: 1)) {
                    try co_group { group in
                        try group.launch { do { try waitForever() } catch { throw Boom(id: 2) } }
                        try co_delay(soon)
                        try group.launch { throw Boom(id: 1) }
                    }
                }
            }
        }

        @Test func cancelledGroupStillWaitsForItsCoroutines() async {
            await inVirtualTime {
                let time = elapsed {
                    checkThrows(CoError.timedOut) {
                        try co_timeout(.seconds(1)) {
                            try co_group { group in
                                try group.launch { try waitForever() }
                                try group.launch { try co_shield { try co_delay(.seconds(3)) } }
                            }
                        }
                    }
                }
                checkEqual(time, .seconds(3))
            }
        }

        @Test func launchWaitsWhileTheLimitIsRunning() async {
            await inVirtualTime {
                let waits = try co_group(limit: 2) { group in
                    try (0..<5).map { _ in try elapsed { try group.launch { try co_delay(.seconds(1)) } } }
                }
                checkEqual(waits, [.zero, .zero, .seconds(1), .zero, .seconds(1)])
            }
        }

        @Test func groupRunsItsCoroutinesOnTheGivenScheduler() async {
            await inRealTime {
                let marked = MarkedQueue()
                try co_group(on: marked.queue) { try $0.launch { check(marked.isCurrent) } }
                checkEqual(try [1].co_map(on: marked.queue) { _ in marked.isCurrent }, [true])
            }
        }

        @Test func groupUsedAfterItsEndIsMisuse() async {
            await everywhere {
                let escaped = try co_group { $0 }
                checkThrows(CoError.misuse) { try escaped.launch { fail("the body ran") } }
            }
        }

        @Test func mapKeepsInputOrderWithinItsLimit() async {
            await everywhere {
                let occupancy = Occupancy()
                let squares = try (0..<12).co_map(limit: 3) { number in
                    for _ in 0..<(12 - number) % 3 { try occupancy.occupy() }
                    return number * number
                }
                checkEqual(squares, (0..<12).map { $0 * $0 })
                check(occupancy.peak.value <= 3)
                checkEqual(try [Int]().co_map { $0 }, [])
            }
        }

        @Test func mapStopsAtTheFirstErrorOrCancellation() async {
            await everywhere {
                checkThrows(Boom()) {
                    try (0...).co_map(limit: 4) { if $0 == 3 { throw Boom() } else { try waitForever() } }
                }
                checkThrows(CoError.timedOut) { try co_timeout(soon) { try [1, 2].co_map { _ in try waitForever() } } }
            }
        }

        @Test func semaphoreAdmitsNoMoreThanItsPermits() async {
            await everywhere {
                let (semaphore, occupancy) = (CoSemaphore(2), Occupancy())
                _ = try (0..<10).co_map { _ in try semaphore.withPermit { try occupancy.occupy() } }
                check(occupancy.peak.value <= 2)
                checkEqual(try semaphore.withPermit { try semaphore.withPermit { 1 } }, 1)
            }
        }

        @Test func permitsGoInOrderAndSurviveErrorsAndCancellation() async {
            await everywhere {
                let (semaphore, order) = (CoSemaphore(1), Locked<[Int]>([]))
                let holder = begin { try semaphore.withPermit { try waitForever() } }
                let waiters = (0..<4).map { index in
                    begin {
                        try semaphore.withPermit {
                            order.append(index)
                            throw Boom()
                        }
                    }
                }
                waiters[1].cancel()
                holder.cancel()
                try semaphore.withPermit { order.append(4) }
                checkEqual(order.value, [0, 2, 3, 4])
                checkCancelled { try waiters[1].finish() }
            }
        }
    }
}
