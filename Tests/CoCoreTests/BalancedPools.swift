import CoCore
import Dispatch
import Foundation
import TestSupport
import Testing

private enum Request {
    @TaskLocal static var number = 0
}

private final class Counter {
    var value = 0
}

/// Runs `body` in several coroutines at once, on pools of each size that move them at every wait.
private func whileMoving(file: String = #filePath, line: Int = #line, _ body: @escaping @Sendable (Int) throws -> Void)
    async
{
    for threads in [1, 2, 3, 16] {
        await outside("\(threads) workers", file: file, line: line) {
            try co_run(on: CoPool.restless(threads: threads)) { _ = try (1...4).co_map(body) }
        }
    }
}

/// Holding the thread for a moment lets even a pool with one worker go on with another thread.
private func changeThreads() throws {
    let before = threadID()
    while threadID() == before {
        usleep(300)
        try co_delay(.microseconds(10))
    }
}

extension Contract {
    @Suite struct BalancedPools {
        @Test func exclusiveAccessAndTaskLocalsFollowAMove() async {
            await whileMoving { index in
                func addAcrossAMove(_ value: inout Int) throws {
                    try changeThreads()
                    value += Request.number
                }
                let counter = Counter()
                try Request.$number.withValue(index) { for _ in 0..<5 { try addAcrossAMove(&counter.value) } }
                checkEqual(counter.value, 5 * index)
                checkEqual(Request.number, 0)
            }
        }

        @Test func errnoBelongsToTheCallJustMade() async {
            await whileMoving { _ in
                @inline(never) func failure(of call: () -> Int32) -> Int32 { call() < 0 ? errno : 0 }
                checkEqual(failure { close(-1) }, EBADF)
                try changeThreads()
                checkEqual(failure { access("/no/such/file", F_OK) }, ENOENT)
            }
        }

        @Test func generatorsActorsSelectsAndDeadlinesSurviveMoves() async {
            await whileMoving { _ in
                let doubler = co_actor(of: Int.self, reply: Int.self) { mailbox in
                    for message in mailbox {
                        try changeThreads()
                        message.complete(2 * message.value)
                    }
                }
                let doubles = co_sequence(Int.self) { yield in
                    for value in 1...3 { try yield(doubler.ask(value)) }
                }
                let results = Chan<Int>()
                co_launch {
                    while let value = try doubles.next() { try results.send(value) }
                }
                let received = try (0..<3).map { _ in
                    try co_select(results.onReceive { $0 }, Chan<Int>().onReceive { _ in -1 })
                }
                checkEqual(received, [2, 4, 6])
                checkThrows(CoError.timedOut) {
                    try co_timeout(.milliseconds(3)) { while true { try changeThreads() } }
                }
            }
        }

        @Test func socketsFollowTheirReader() async {
            await whileMoving { _ in
                try withSocketPair { near, far in
                    for _ in 0..<5 {
                        let reader = co_launch { try co_wait(readable: near) }
                        try changeThreads()
                        writeByte(to: far)
                        try reader.join()
                        checkEqual(empty(near), 1)
                    }
                }
            }
        }

        @Test func pinnedCodeKeepsItsThreadAndMovesAgainAfterwards() async {
            await whileMoving { _ in
                try co_pinned {
                    let home = threadID()
                    let steps = co_sequence(Bool.self) { yield in
                        while true {
                            try co_delay(.microseconds(50))
                            try yield(threadID() == home)
                        }
                    }
                    for _ in 0..<5 {
                        usleep(1200)
                        try co_pinned { try co_delay(.microseconds(50)) }
                        check(threadID() == home)
                        try DispatchQueue.global().await { try co_delay(.microseconds(50)) }
                        check(threadID() == home)
                        checkEqual(try steps.next(), true)
                    }
                }
                try changeThreads()
            }
        }

        @Test func pinningIsFreeWhereItHoldsAnywayAndRefusedWhereItCannot() async {
            await on([.run, .pool, .simulation]) { try co_pinned { try co_delay(.microseconds(50)) } }
            await on([.serialQueue, .globalQueue, .inline]) {
                checkEqual(co_pinned { 7 }, 7)
                checkThrows(CoError.misuse) { try co_pinned { try co_delay(.microseconds(50)) } }
                try co_delay(.microseconds(50))
            }
            await outside { checkEqual(co_pinned { 7 }, 7) }
        }

        @Test func theSharedPoolIsTheBalancedOne() async {
            await outside {
                check(CoPool.shared === CoPool.balanced)
                let release = DispatchSemaphore(value: 0)
                let blockers = ProcessInfo.processInfo.activeProcessorCount + 1
                try co_run(on: CoPool.shared) {
                    let blocked = Chan<Void>(.unbounded)
                    for _ in 0..<blockers {
                        co_launch {
                            try blocked.send(())
                            release.wait()
                        }
                    }
                    _ = try blocked.receive(count: blockers)
                    for _ in 0..<blockers { release.signal() }
                }
            }
        }

        @Test func aBlockedCoroutineHoldsUpOnlyItself() async {
            await outside {
                let release = DispatchSemaphore(value: 0)
                try co_run(on: CoPool.balanced(threads: 1)) {
                    co_launch {
                        try co_delay(.milliseconds(2))
                        release.signal()
                    }
                    release.wait()
                }
            }
        }

        @Test func aBlockedCallbackOrDeinitHoldsUpOnlyItself() async {
            final class Farewell: Sendable {
                let action: @Sendable () -> Void
                init(_ action: @escaping @Sendable () -> Void) { self.action = action }
                deinit { action() }
            }
            let ways: [@Sendable (@escaping @Sendable () -> Void) -> Void] = [
                { block in co_launch { try co_delay(soon) }.whenComplete(block) },
                { block in
                    co_launch {
                        Coroutine.current?.cancel()
                        co_launch { [farewell = Farewell(block)] in withExtendedLifetime(farewell) {} }
                    }
                },
                { block in
                    co_launch {
                        var hasBegun = false
                        while !hasBegun {
                            _ = try? co_timeout(soon) {
                                try co_await {
                                    hasBegun = true
                                    try await withTaskCancellationHandler(
                                        operation: { try await Task.sleep(for: never) }, onCancel: block)
                                }
                            }
                        }
                    }
                },
            ]
            for way in ways {
                await outside {
                    let (blocked, release) = (Promise<Void>(), DispatchSemaphore(value: 0))
                    try co_run(on: CoPool.balanced(threads: 1)) {
                        way {
                            blocked.fulfill(())
                            release.wait()
                        }
                        try blocked.await()
                        release.signal()
                    }
                }
            }
        }

        @Test func runOnASchedulerWaitsForChildrenThereAndCancelsThemOnFailure() async {
            await outside {
                let marked = MarkedQueue()
                let seen = Locked<[Bool]>([])
                let result = try co_run(on: marked.queue) {
                    co_launch {
                        try co_delay(.milliseconds(1))
                        seen.append(marked.isCurrent)
                    }
                    return marked.isCurrent
                }
                checkEqual([result] + seen.value, [true, true])
                checkThrows(Boom()) {
                    try co_run(on: CoPool.balanced) {
                        co_launch { try waitForever() }
                        throw Boom()
                    }
                }
            }
        }
    }
}
