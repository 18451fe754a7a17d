import CoCore
import Foundation
import TestSupport
import Testing

private struct CountingScheduler: CoroutineScheduler {
    let tasks = Locked(0)

    func scheduleTask(_ task: @escaping @Sendable () -> Void) {
        tasks.add(1)
        Thread.detachNewThread(task)
    }
}

extension Contract {
    @Suite struct Schedulers {
        @Test func childRunsOnItsParentsScheduler() async {
            await on([.run]) {
                let (marked, thread) = (MarkedQueue(), threadID())
                check(try co_async(on: marked.queue) { try co_async { marked.isCurrent }.await() }.await())
                checkEqual(try co_async { threadID() }.await(), thread)
            }
        }

        @Test func launchFromAQueueOfTheProgramStaysOnIt() async {
            await outside {
                let marked = MarkedQueue()
                let stayed = Promise<Bool>()
                marked.queue.async {
                    co_launch {
                        try co_delay(soon)
                        stayed.fulfill(marked.isCurrent)
                    }
                }
                check(try co_run { try stayed.await() })
            }
        }

        @Test func launchFromAnywhereElseGoesToTheSharedPool() async {
            await outside {
                let (fromThread, fromGlobalQueue) = (co_async { threadName() }, Promise<String>())
                DispatchQueue.global().async { co_launch { fromGlobalQueue.fulfill(threadName()) } }
                try co_run {
                    let worker = try CoPool.shared.await { threadName() }.filter { !$0.isNumber }
                    check(worker != threadName(), "pool threads have no name of their own")
                    checkEqual(try fromThread.await().filter { !$0.isNumber }, worker)
                    checkEqual(try fromGlobalQueue.await().filter { !$0.isNumber }, worker)
                }
            }
        }

        @Test func launchRunsTheBodyItselfOnlyOnAnInlineScheduler() async {
            await on([.run]) {
                let ran = Locked(0)
                co_launch(on: InlineScheduler()) { ran.add(1) }
                checkEqual(ran.value, 1)
            }
            await on(Venue.placed) {
                let (launcher, launching) = (threadID(), Locked(true))
                let coroutine = co_launch { check(!(launching.value && threadID() == launcher)) }
                launching.set(false)
                try coroutine.join()
            }
        }

        @Test func serialSchedulersStartAndWakeInOrder() async {
            await on([.run, .serialQueue]) {
                let log = Locked<[Int]>([])
                let gates = (0..<20).map { _ in Promise<Void>() }
                let coroutines = gates.indices.map { index in
                    co_launch {
                        log.append(index)
                        try gates[index].await()
                        log.append(index)
                    }
                }
                try co_pause()
                checkEqual(log.value, Array(0..<20))
                log.set([])
                for gate in gates.reversed() { gate.fulfill(()) }
                for coroutine in coroutines { try coroutine.join() }
                checkEqual(log.value, (0..<20).reversed())
            }
        }

        @Test func wakingAnotherDoesNotSuspendTheWaker() async {
            await on([.run, .serialQueue]) {
                let channel = Chan<Int>()
                let receiver = begin { try channel.receive() }
                try channel.send(1)
                check(receiver.isWaiting)
                checkEqual(try receiver.finish(), 1)
            }
        }

        @Test func blockSubmittedBeforeALaunchRunsFirst() async {
            await on([.run]) {
                let (queue, log) = (DispatchQueue(label: "ordered"), Log([]))
                try co_async(on: queue) {
                    co_launch { log.append("first launch") }
                    queue.async { log.append("block") }
                    try co_launch { log.append("second launch") }.join()
                }.await()
                checkEqual(log.value, ["first launch", "block", "second launch"])
            }
        }

        @Test func busyCoroutinesLetTheirQueueRunOtherBlocks() async {
            await on([.run]) {
                let (queue, served) = (DispatchQueue(label: "shared"), Locked(false))
                try co_async(on: queue) {
                    let channel = Chan<Int>()
                    co_launch { for _ in channel {} }
                    queue.async { served.set(true) }
                    while !served.value { try channel.send(1) }
                    channel.close()
                }.await()
            }
        }

        @Test func usersSchedulerRunsEveryStep() async {
            await on([.run]) {
                let scheduler = CountingScheduler()
                try co_async(on: scheduler) { for _ in 0..<3 { try co_pause() } }.await()
                checkEqual(scheduler.tasks.value, 4)
            }
        }

        @Test func inlineSchedulerSurvivesLongChainsOfWakes() async {
            await on([.inline]) {
                for _ in 0..<20_000 { try co_pause() }
                let links = (0...(isSanitized ? 100 : 2000)).map { _ in Chan<Int>() }
                for (from, to) in zip(links, links.dropFirst()) { co_launch { try to.send(from.receive() + 1) } }
                try links[0].send(0)
                checkEqual(try links[links.count - 1].receive(), links.count - 1)
            }
        }

        @Test func awaitGoesThereRunsAndComesBack() async {
            await on(Venue.placed) {
                let (marked, me) = (MarkedQueue(), Coroutine.current)
                let value = try marked.queue.await {
                    check(marked.isCurrent && Coroutine.current === me)
                    try co_delay(soon)
                    check(marked.isCurrent)
                    return try CoPool.shared.await { marked.isCurrent ? 0 : 1 }
                }
                check(value == 1 && !marked.isCurrent)
                checkThrows(Boom()) { try marked.queue.await { throw Boom() } }
                check(!marked.isCurrent)
            }
        }

        @Test func awaitComesBackWithItsValueWhenCancelledThere() async {
            await on([.run, .pool]) {
                try begin {
                    let home = threadID()
                    let value = try DispatchQueue.global().await {
                        cancelSelf()
                        return 1
                    }
                    check(value == 1 && threadID() == home)
                }.finish()
            }
        }

        @Test func deadlineFollowsACoroutineToAnotherScheduler() async {
            await inRealTime {
                for scheduler: any CoroutineScheduler in [DispatchQueue.global(), CoPool.shared] {
                    checkThrows(CoError.timedOut) { try co_timeout(soon) { try scheduler.await { try waitForever() } } }
                }
            }
        }

        @Test func pinnedCoroutineReturnsToTheThreadThatItLeft() async {
            await on([.run, .pool]) {
                _ = try (0..<12).co_map { _ in
                    let home = threadID()
                    for _ in 0..<5 {
                        try co_pause()
                        try co_delay(.microseconds(50))
                        try co_blocking {}.await()
                        try CoPool.shared.await { try co_pause() }
                        checkEqual(threadID(), home)
                    }
                }
            }
        }

        @Test func poolRunsAsManyAtOnceAsItHasThreads() async {
            await on([.run]) {
                let arrived = Locked(0)
                let threads = try (0..<4).co_map(on: CoPool(threads: 4)) { _ in
                    arrived.add(1)
                    while arrived.value < 4 { usleep(100) }
                    return threadID()
                }
                checkEqual(Set(threads).count, 4)
            }
        }

        @Test func coroutinesKeepTheirPoolAlive() async {
            await on([.run]) {
                let promise = co_async(on: CoPool(threads: 1)) {
                    try co_delay(.milliseconds(5))
                    return try co_async { 1 }.await()
                }
                checkEqual(try promise.await(), 1)
            }
        }

        @Test func poolRunsPlainTasks() async {
            await on([.run]) {
                let ran = Promise<Bool>()
                CoPool(threads: 1).scheduleTask { ran.fulfill(Coroutine.current == nil) }
                check(try ran.await())
            }
        }
    }
}

private func threadName() -> String {
    (try? String(contentsOfFile: "/proc/thread-self/comm", encoding: .utf8)) ?? ""
}
