import CoCore
import Dispatch
import TestSupport
import Testing

/// Not private, so that its symbol has a plain name.
@inline(never) func frameThatTheDumpShows(_ channel: Chan<Int>) throws -> Int {
    try channel.receive() + channel.count
}

extension Contract {
    @Suite struct Dumps {
        @Test func dumpShowsEachLiveCoroutine() async {
            await on([.run, .serialQueue]) {
                let channel = Chan<Int>()
                let line = #line
                let parked = co_launch(name: "dumped reader") { checkEqual(try frameThatTheDumpShows(channel), 1) }
                try co_pause()
                let unstarted = co_launch(name: "dumped newcomer") {}
                checkContains(
                    Coroutine.dump(), "dumped reader", "Dumps.swift:\(line + 1)", "channel", "dumped newcomer",
                    "CoCoreTests.frameThatTheDumpShows(")
                try channel.send(1)
                try parked.join()
                try unstarted.join()
                check(!Coroutine.dump().contains("dumped"))
            }
        }

        @Test func dumpIsSafeWhileCoroutinesRunAndEnd() async {
            await on([.globalQueue, .pool]) {
                let churn = (0..<3).map { _ in
                    co_launch(name: "churner") { while true { try co_async { try co_pause() }.await() } }
                }
                try co_blocking { for _ in 0..<20 { checkContains(Coroutine.dump(), "churner") } }.await()
                for coroutine in churn { try coroutine.cancelAndJoin() }
            }
        }
    }
}
