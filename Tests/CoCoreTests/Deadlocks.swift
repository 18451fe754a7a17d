import CoCore
import TestSupport
import Testing

extension Contract {
    /// Locks.swift, Actors.swift and Tests/Engine/deadlocks.c have the cycles of one kind.
    @Suite struct Deadlocks {
        @Test func waitingForOneselfNamesTheCoroutine() async {
            await everywhere {
                try co_async(name: "loner") {
                    checkContains(checkThrows(CoError.misuse) { try Coroutine.current?.join() }, "\"loner\"", "itself")
                    let mutex = CoMutex()
                    try mutex.withLock {
                        checkContains(checkThrows(CoError.deadlock) { try mutex.withLock {} }, "\"loner\"")
                    }
                }.await()
            }
        }

        @Test func cycleOfALockAnUndeliveredAskAndAJoinRefusesOneMemberAndNamesAll() async {
            await everywhere {
                let (mutex, refusals) = (CoMutex(), Log([]))
                @Sendable func noting(_ wait: () throws -> Void) {
                    do { try wait() } catch { refusals.append("\(error)") }
                }
                let joiner = co_actor(of: Coroutine?.self, name: "joiner") { mailbox in
                    for message in mailbox {
                        noting { try message.value?.join() }
                        message.complete(())
                    }
                }
                let locker = try co_async(name: "asker") {
                    try mutex.withLock {
                        let locker = co_launch(name: "locker") { noting { try mutex.withLock {} } }
                        try joiner.tell(locker)
                        noting { try joiner.ask(nil) }
                        return locker
                    }
                }.await()
                joiner.close()
                try joiner.join()
                try locker.join()
                checkEqual(refusals.value.count, 1)
                checkContains(
                    refusals.value.joined(), "deadlock", "coroutine \"asker\"", "actor \"joiner\"",
                    "coroutine \"locker\"", "Deadlocks.swift:", " asks ", " joins ", " waits for a lock held by ")
            }
        }

        @Test func actorThatHasPassedItsMessageOnMayWaitForTheAsker() async {
            await everywhere {
                let (lock, routerIsWaiting) = (CoMutex(), Promise<Void>())
                let worker = co_actor(of: Message<Int, Int>.self) { mailbox in
                    for job in mailbox {
                        try routerIsWaiting.await()
                        try co_delay(soon)
                        job.value.complete(job.value.value * 2)
                    }
                }
                let router = co_actor(of: Int.self, reply: Int.self) { mailbox in
                    for request in mailbox {
                        try worker.tell(request)
                        routerIsWaiting.fulfill(())
                        try lock.withLock {}
                    }
                }
                checkEqual(try lock.withLock { try router.ask(21) }, 42)
            }
        }

        @Test func cycleOfAsksIsNamedByTheDump() async {
            await on([.run]) {
                let ring = Promise<[CoActor<Int, Void>]>()
                let actors = (0..<2).map { place in
                    co_actor(of: Int.self, name: "link \(place)") { mailbox in
                        for _ in mailbox { try? ring.await()[1 - place].ask(0) }
                    }
                }
                ring.fulfill(actors)
                try actors[0].tell(0)
                try waitUntil { Coroutine.dump().contains("likely deadlock") }
                checkContains(Coroutine.dump(), "asks actor \"link")
                for actor in actors { actor.cancel() }
            }
        }

        @Test func readersNeverRefuseEachOther() async {
            await everywhere {
                let lock = CoReadWriteLock()
                func rows() -> Generator<Int> {
                    co_sequence(Int.self) { yield in try lock.withReadLock { for row in 1...3 { try yield(row) } } }
                }
                checkEqual(zip(rows(), rows()).map(+), [2, 4, 6])
                try lock.withReadLock {
                    let writer = begin { try lock.withWriteLock {} }
                    checkEqual(
                        try lock.withReadLock { try [1, 2].co_map { n in try lock.withReadLock { n } } }, [1, 2])
                    check(writer.isWaiting)
                    return writer
                }.finish()
            }
        }

        @Test func lockTakenAgainFromWorkThatItsHolderWaitsForIsRefused() async {
            typealias Nesting = @Sendable (@escaping Body) throws -> Void
            let nestings: [Nesting] = [
                { body in _ = try [1, 2].co_map(limit: 1) { _ in try body() } },
                { body in try co_group { try $0.async { try body() }.await() } },
                { body in try co_await { try await co_enter(body) } },
                { body in
                    try co_await {
                        try await {
                            async let child: Void = co_enter(body)
                            try await child
                        }()
                    }
                },
                { body in try co_sequence(Int.self) { try body() }.forEach { _ in } },
                { body in try co_timeout(never, body) },
            ]
            let inMap = nestings[0]
            await everywhere {
                let (mutex, lock) = (CoMutex(), CoReadWriteLock())
                let ways: [(Nesting, Nesting)] = [
                    ({ try mutex.withLock($0) }, { try mutex.withLock($0) }),
                    ({ try lock.withWriteLock($0) }, { try lock.withReadLock($0) }),
                    ({ try lock.withReadLock($0) }, { try lock.withWriteLock($0) }),
                ]
                for (outer, inner) in ways {
                    for nesting in nestings {
                        checkThrows(CoError.deadlock) { try outer { try nesting { try inner {} } } }
                        checkThrows(CoError.deadlock) { try nesting { try outer { try inMap { try inner {} } } } }
                        checkThrows(CoError.deadlock) { try outer { try inMap { try nesting { try inner {} } } } }
                    }
                }
            }
            await outside {
                let mutex = CoMutex()
                checkThrows(CoError.deadlock) { try mutex.withLock { try co_run { try mutex.withLock {} } } }
            }
        }

        @Test func memberMayWaitForALockThatItsGroupsBodyHolds() async {
            await everywhere {
                let (mutex, log) = (CoMutex(), Log([]))
                try co_group { group in
                    try mutex.withLock {
                        try group.launch { try mutex.withLock { log.append("member") } }
                        try co_delay(soon)
                        log.append("body")
                    }
                }
                checkEqual(log.value, ["body", "member"])
            }
        }

        @Test func lockThatAGeneratorHoldsAtAYieldIsRefusedToItsConsumer() async {
            await everywhere {
                let mutex = CoMutex()
                let rows = co_sequence(Int.self) { yield in try mutex.withLock { try yield(1) } }
                checkEqual(try rows.next(), 1)
                checkThrows(CoError.deadlock) { try mutex.withLock {} }
                rows.cancel()
                try mutex.withLock {}
            }
        }
    }
}
