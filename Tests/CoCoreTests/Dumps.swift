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
                    "CoCoreTests.frameThatTheDumpShows(", "at Dumps.swift:8\n")
                try channel.send(1)
                try parked.join()
                try unstarted.join()
                check(!Coroutine.dump().contains("dumped"))
            }
        }

        @Test func backtraceHasTheLineOfALoopAndOnlyTheLibraryCallThatItMade() async {
            await on([.run]) {
                let (channel, line) = (Chan<Int>(), #line)
                let looper = co_launch(name: "looper") { for _ in channel {} }
                try co_pause()
                let lines = Coroutine.dump().split(separator: "\n").drop { !$0.contains("\"looper\"") }
                let frames = lines.dropFirst().prefix { !$0.contains("cco_fiber_base") }
                check(frames.count <= 2, "\(frames)")
                checkContains(String(frames.last ?? ""), "at Dumps.swift:\(line + 1)")
                try looper.cancelAndJoin()
            }
        }

        @Test func dumpCountsThoseThatAreAlikeUnderTheirParent() async {
            await on([.run]) {
                let parent = co_launch(name: "foreman") {
                    for number in 0..<1500 {
                        co_launch(name: number % 3 == 0 ? "odd job" : "worker") { try co_delay(.seconds(999)) }
                        co_launch(name: "client \(number)") { try co_delay(.seconds(999)) }
                    }
                    try co_delay(.seconds(999))
                }
                while Coroutine.snapshot().count(where: { $0.state == .waiting }) < 3001 { try co_pause() }
                let dump = Coroutine.dump()
                checkContains(
                    dump, "\n  coroutine \"foreman\"", "\n    1,000 × coroutine \"worker\" launched at CoCoreTests/",
                    "\n    500 × coroutine \"odd job\"", "1,500 × coroutine \"client 0\" ... \"client 1499\"",
                    "waiting on a delay for ")
                check(!runsAlone || dump.utf8.count < 20_000, dump)
                try parent.cancelAndJoin()
            }
        }

        @Test func dumpNamesACycleThatOnlyADeadlineWouldEnd() async {
            await on([.run]) {
                let locks = [CoMutex(), CoMutex(), CoMutex()]
                let members = locks.indices.map { index in
                    co_launch(name: "ring \(index)") {
                        try locks[index].withLock {
                            try co_delay(.milliseconds(1))
                            try co_timeout(.seconds(999)) { try locks[(index + 1) % 3].withLock {} }
                        }
                    }
                }
                let bystander = co_launch(name: "ring's bystander") { try members[0].join() }
                var cycles: [Substring] = []
                while cycles.isEmpty {
                    try co_delay(.milliseconds(10))
                    cycles = Coroutine.dump().split(separator: "\n")
                        .filter { $0.hasPrefix("There is a likely deadlock") && $0.contains("\"ring") }
                }
                checkEqual(cycles.count, 1)
                checkContains(String(cycles[0]), "\"ring 0\"", "\"ring 1\"", "\"ring 2\"", "lock held by the first")
                check(!cycles[0].contains("bystander"))
                for coroutine in [bystander] + members { try coroutine.cancelAndJoin() }
                check(!Coroutine.dump().contains("\"ring"))
            }
        }

        @Test func dumpFoldsRecursion() async {
            @Sendable func descend(_ depth: Int, _ bottom: Promise<Void>) {
                co_launch(name: "level") {
                    if depth > 0 { descend(depth - 1, bottom) } else { bottom.fulfill(()) }
                    try co_delay(.seconds(999))
                }
            }
            await on([.run]) {
                let bottom = Promise<Void>()
                let top = co_launch {
                    descend(499, bottom)
                    try co_delay(.seconds(999))
                }
                try bottom.await()
                checkContains(Coroutine.dump(), "500 × coroutine \"level\"")
                try top.cancelAndJoin()
            }
        }

        @Test func dumpShowsTheGeneratorThatACoroutineWaitsIn() async {
            await on([.run]) {
                let channel = Chan<Int>()
                let consumer = co_launch {
                    for _ in co_sequence(Int.self, { _ = try frameThatTheDumpShows(channel) }) {}
                }
                try co_pause()
                let generator = Coroutine.dump().split(separator: "in the generator made at CoCoreTests/Dumps.swift")
                checkContains(String(generator.dropFirst().joined()), "frameThatTheDumpShows")
                try consumer.cancelAndJoin()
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
