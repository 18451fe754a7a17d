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

        @Test func cycleOfALockAnAskAndAJoinRefusesOneMemberAndNamesAll() async {
            await everywhere {
                let (mutex, refusals) = (CoMutex(), Log([]))
                @Sendable func noting(_ wait: () throws -> Void) {
                    do { try wait() } catch { refusals.append("\(error)") }
                }
                let joiner = co_actor(of: Coroutine.self, name: "joiner") { mailbox in
                    for message in mailbox {
                        noting { try message.value.join() }
                        message.complete(())
                    }
                }
                let locker = try co_async(name: "asker") {
                    try mutex.withLock {
                        let locker = co_launch(name: "locker") { noting { try mutex.withLock {} } }
                        noting { try joiner.ask(locker) }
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
    }
}
