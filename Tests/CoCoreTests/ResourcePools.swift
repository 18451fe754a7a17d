import CoCore
import TestSupport
import Testing

/// Makes numbered resources, and notes each that is destroyed.
private struct Factory {
    let made = Locked(0)
    let destroyed = Locked<[Int]>([])

    func pool(limit: Int, before: @escaping Body = {}) -> CoResourcePool<Int> {
        CoResourcePool(limit: limit) {
            try before()
            return made.add(1)
        } destroy: {
            destroyed.append($0)
        }
    }
}

extension Contract {
    @Suite struct ResourcePools {
        @Test func resourcesAreMadeWhenNeededAndDestroyedAfterAnError() async {
            await everywhere {
                let factory = Factory()
                let pool = factory.pool(limit: 3)
                checkEqual(factory.made.value, 0)
                for _ in 0..<3 { checkEqual(try pool.withResource { $0 }, 1) }
                checkThrows(Boom()) { try pool.withResource { _ in throw Boom() } }
                checkEqual(factory.destroyed.value, [1])
                checkEqual(try pool.withResource { $0 }, 2)
            }
        }

        @Test func waitersAreServedInOrderEvenWhenMakingFails() async {
            await everywhere {
                let (gate, attempts, order) = (Promise<Void>(), Locked(0), Locked<[Int]>([]))
                let pool = Factory().pool(limit: 1) {
                    try gate.await()
                    if attempts.add(1) == 1 { throw Boom() }
                }
                let borrowers = (0..<5).map { place in begin { try pool.withResource { _ in order.append(place) } } }
                gate.fulfill(())
                checkThrows(Boom()) { try borrowers[0].finish() }
                for borrower in borrowers.dropFirst() { try borrower.finish() }
                checkEqual(order.value, [1, 2, 3, 4])
            }
        }

        @Test func closeDestroysTheIdleAtOnceAndTheRestAsTheyComeBack() async {
            await everywhere {
                let (factory, gate) = (Factory(), Promise<Void>())
                let pool = factory.pool(limit: 2)
                let holder = begin { try pool.withResource { _ in try gate.await() } }
                try pool.withResource { _ in
                    let waiter = begin { try pool.withResource { _ in } }
                    check(waiter.isWaiting)
                    waiter.cancel()
                    checkCancelled { try waiter.finish() }
                }
                pool.close()
                checkEqual(factory.destroyed.value, [2])
                checkThrows(CoError.closed) { try pool.withResource { _ in } }
                gate.fulfill(())
                try holder.finish()
                checkEqual(factory.destroyed.value, [2, 1])
            }
        }

        @Test func nothingIsLostOrDoubledUnderRacingDeadlinesFailuresAndClose() async {
            await everywhere {
                let (factory, attempts, inUse) = (Factory(), Locked(0), Locked<Set<Int>>([]))
                let pool = factory.pool(limit: 3) {
                    try co_delay(.microseconds(20))
                    if attempts.add(1) % 4 == 0 { throw Boom() }
                }
                _ = try (0..<8).co_map { borrower in
                    for round in 0..<100 {
                        if borrower == 0 && round == 90 { pool.close() }
                        try? co_timeout(.microseconds(round % 7 * 60)) {
                            try pool.withResource { resource in
                                check(inUse.withLock { $0.insert(resource).inserted && $0.count <= 3 })
                                defer { inUse.withLock { _ = $0.remove(resource) } }
                                check(!factory.destroyed.value.contains(resource))
                                try co_delay(.microseconds(30))
                            }
                        }
                    }
                }
                checkEqual(factory.destroyed.value.sorted(), (0..<factory.made.value).map { $0 + 1 })
            }
        }
    }
}
