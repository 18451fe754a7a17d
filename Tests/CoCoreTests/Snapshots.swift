import CoCore
import Foundation
import TestSupport
import Testing

/// Other suites may share the process.
private func ours() -> [CoroutineInfo] {
    Coroutine.snapshot().filter { $0.launchSite.contains("Snapshots.swift") }
}

extension Contract {
    @Suite struct Snapshots {
        @Test func snapshotTellsWhatEachCoroutineDoes() async {
            await on([.run, .serialQueue]) {
                let line = #line
                try co_async(name: "looker") {
                    let before = ContinuousClock.now
                    let reader = co_launch(name: "reader") { _ = try Chan<Int>().receive() }
                    let pauser = co_launch(name: "pauser") { while true { try co_pause() } }
                    try co_delay(.milliseconds(50))
                    let newcomer = co_launch {}
                    newcomer.cancel()
                    let seen = ours()
                    checkEqual(seen.map(\.name), ["looker", "reader", "pauser", nil])
                    checkEqual(seen.map(\.state), [.running, .waiting, .ready, .notStarted])
                    checkEqual(seen.map(\.isCancelled), [false, false, false, true])
                    checkEqual(seen.map(\.waitsOn), [nil, "a channel receive", nil, nil])
                    checkEqual(seen.dropFirst().map(\.parent), Array(repeating: seen[0].id, count: 3))
                    checkEqual(seen[1].launchSite, "CoCoreTests/Snapshots.swift:\(line + 3)")
                    checkEqual(ours().map(\.id), seen.map(\.id))
                    checkEqual(Set(seen.map(\.id)).count, 4)
                    check(seen[1].waitingSince.map { $0 > before - .seconds(5) && $0 < .now } == true)
                    checkEqual(try JSONDecoder().decode([CoroutineInfo].self, from: JSONEncoder().encode(seen)), seen)
                    for child in [reader, pauser, newcomer] { try child.cancelAndJoin() }
                }.await()
            }
        }

        @Test func coroutineThatIsRunningAsyncCodeIsRunning() async {
            await on([.run, .pool]) {
                let states = try co_async(name: "crosser") { try co_await { ours().map(\.state) } }.await()
                checkEqual(states, [.running])
            }
        }

        @Test func waitThatFollowsALongSleepOfTheThreadIsDatedAfterIt() async {
            await on([.run]) {
                try withSocketPair { near, far in
                    let written = Locked(ContinuousClock.now)
                    let hasRead = Promise<Void>()
                    let reader = co_launch {
                        try co_wait(readable: near)
                        hasRead.fulfill(())
                        try co_delay(.seconds(999))
                    }
                    DispatchQueue.global().asyncAfter(deadline: .now() + .milliseconds(300)) {
                        written.withLock { $0 = .now }
                        writeByte(to: far)
                    }
                    try hasRead.await()
                    // The best of several, since a snapshot that loses its CPU dates a wait too early.
                    let since = (0..<5).compactMap { _ in ours().first?.waitingSince }.max()
                    check(since.map { $0 > written.withLock { $0 } - .milliseconds(150) } == true)
                    try reader.cancelAndJoin()
                }
            }
        }

        @Test func comparingSnapshotsShowsWhatWasLeftBehindAndWhichSiteGrows() async {
            await everywhere {
                let scope = CoScope()
                func replaced() -> Coroutine { co_launch(in: scope) { try co_delay(.seconds(999)) } }
                let old = replaced()
                let before = ours()
                try co_launch {}.join()
                checkEqual(ours().launched(since: before), [])

                try old.cancelAndJoin()
                let line = #line
                let few = (0..<2).map { _ in co_launch(in: scope) { try co_delay(.seconds(999)) } }
                let many = (0..<5).map { _ in co_launch(in: scope) { try co_delay(.seconds(999)) } }
                let new = replaced()
                let after = ours()
                checkEqual(after.launched(since: before).count, 8)
                checkEqual(
                    after.growth(since: before).map { "\($0.count) \($0.launchSite)" },
                    ["5 CoCoreTests/Snapshots.swift:\(line + 2)", "2 CoCoreTests/Snapshots.swift:\(line + 1)"])
                for coroutine in few + many + [new] { try coroutine.cancelAndJoin() }
            }
        }

        @Test func everyParentIsListedBeforeItsChildWhileCoroutinesComeAndGo() async {
            await on([.pool, .balanced]) {
                let churn = co_launch {
                    while true { try co_async { co_launch { try co_launch { try co_pause() }.join() } }.await().join() }
                }
                try co_blocking {
                    for _ in 0..<300 {
                        var listed = Set<UInt64>()
                        for coroutine in Coroutine.snapshot() {
                            check(coroutine.parent.map(listed.contains) ?? true, "an unknown parent")
                            check(listed.insert(coroutine.id).inserted, "an id twice")
                        }
                    }
                }.await()
                try churn.cancelAndJoin()
            }
        }
    }
}
