import CoCore
import TestSupport
import Testing

private actor Tally {
    var count = 0

    func add() -> ObjectIdentifier {
        count += 1
        return threadID()
    }
}

private func startChain(on pool: CoPool, until isOver: Locked<Bool>, links: Locked<Int> = Locked(0)) {
    links.withLock { $0 += 1 }
    Task(executorPreference: pool) { if !isOver.value { startChain(on: pool, until: isOver, links: links) } }
}

extension Contract {
    @Suite struct PoolExecutor {
        @Test func tasksTheirChildrenAndTheirActorsRunOnThePoolsThread() async {
            await inTask {
                let pool = CoPool(threads: 1)
                let worker = try await co_async(on: pool) { threadID() }.value
                let tally = Tally()
                try await withTaskExecutorPreference(pool) {
                    try await Task.sleep(for: soon)
                    checkEqual(threadID(), worker)
                    await withTaskGroup { group in
                        for _ in 0..<100 { group.addTask { await tally.add() } }
                        for await thread in group { checkEqual(thread, worker) }
                    }
                }
                checkEqual(await tally.count, 100)
            }
        }

        @Test(arguments: [false, true])
        func busyTasksAndBusyCoroutinesStarveNeitherEachOtherNorTimers(isBalanced: Bool) async {
            await inTask {
                let pool = isBalanced ? CoPool.balanced(threads: 1) : CoPool(threads: 1)
                let spinner = Task(executorPreference: pool) { while !Task.isCancelled { await Task.yield() } }
                let talkers = co_async(on: pool) {
                    let words = Chan<Int>()
                    co_launch { for _ in words {} }
                    while true { try words.send(1) }
                }
                try await co_async(on: pool) { try co_delay(soon) }.value
                await Task(executorPreference: pool) { for _ in 0..<100 { await Task.yield() } }.value
                spinner.cancel()
                talkers.cancel()
                await spinner.value
            }
        }

        @Test func taskThatComputesOnABalancedPoolHoldsUpOnlyItself() async {
            await inTask {
                let pool = CoPool.balanced(threads: 1)
                let started = Promise<Void>()
                let hog = Task(executorPreference: pool) {
                    started.fulfill(())
                    while !Task.isCancelled {}
                }
                try await started.value
                try await co_async(on: pool) { try co_delay(soon) }.value
                await Task(executorPreference: pool) { hog.cancel() }.value
                await hog.value
            }
        }

        @Test func childTasksSpreadOverThePoolsThreads() async {
            await inTask {
                for pool in [CoPool(threads: 3), CoPool.balanced(threads: 3)] {
                    let arrivals = Locked(0)
                    await withTaskExecutorPreference(pool) {
                        await withTaskGroup { group in
                            for _ in 0..<3 {
                                group.addTask {
                                    arrivals.withLock { $0 += 1 }
                                    while arrivals.value < 3 {}
                                }
                            }
                        }
                    }
                }
            }
        }

        @Test func tasksOfOnePriorityStartInOrder() async {
            await inTask {
                let order = Locked<[Int]>([])
                await withTaskExecutorPreference(CoPool(threads: 1)) {
                    await withTaskGroup { group in
                        for number in 0..<5000 { group.addTask { order.append(number) } }
                    }
                }
                checkEqual(order.value, Array(0..<5000))
            }
        }

        @Test func tasksOfHigherPriorityGoFirst() async {
            await inTask {
                let pool = CoPool(threads: 1)
                let (order, done) = (Locked<[TaskPriority]>([]), Chan<Void>(.unbounded))
                let rising: [TaskPriority] = [.background, .low, .medium, .high]
                // Nobody awaits these Tasks, which would raise their priority.
                co_launch(on: pool) {
                    for priority in rising + rising {
                        Task(executorPreference: pool, priority: priority) {
                            order.append(priority)
                            done.trySend(())
                        }
                    }
                }
                _ = try await co_async { try done.receive(count: 8) }.value
                checkEqual(order.value, (rising + rising).sorted(by: >))
            }
        }

        @Test func backgroundTaskStartsBesideUrgentOnesThatNeverRest() async {
            await inTask {
                let pool = CoPool(threads: 1)
                let isOver = Locked(false)
                let urgent = Task(executorPreference: pool, priority: .high) {
                    Task(executorPreference: pool, priority: .background) { isOver.set(true) }
                    startChain(on: pool, until: isOver)
                    while !isOver.value { await Task.yield() }
                }
                await urgent.value
            }
        }

        @Test func crowdOfTasksAllStartBesideOnesThatNeverRest() async {
            await inTask {
                let pool = CoPool(threads: 1)
                let isOver = Locked(false)
                await withTaskExecutorPreference(pool) {
                    for _ in 0..<1100 {
                        Task(executorPreference: pool) { while !isOver.value { await Task.yield() } }
                    }
                    await withTaskGroup { group in
                        for _ in 0..<3 { group.addTask {} }
                        startChain(on: pool, until: isOver)
                    }
                }
                isOver.set(true)
            }
        }

        @Test func chainOfTasksTakesTurnsWithACrowd() async {
            await inTask {
                let pool = CoPool(threads: 1)
                let (isOver, links) = (Locked(false), Locked(0))
                await withTaskExecutorPreference(pool) {
                    await withTaskGroup { group in
                        for _ in 0..<3000 { group.addTask {} }
                        startChain(on: pool, until: isOver, links: links)
                    }
                    isOver.set(true)
                }
                check(links.value < 10_000, "\(links.value) links ran before the crowd was through")
            }
        }

        @Test func taskKeepsItsPoolAliveAndTalksToItsCoroutines() async {
            await inTask {
                let numbers = Chan<Int>()
                let sum = Task(executorPreference: CoPool(threads: 2)) { try await numbers.values.reduce(0, +) }
                co_launch {
                    for number in 1...1000 { try numbers.send(number) }
                    numbers.close()
                }
                checkEqual(try await sum.value, 500_500)
            }
        }
    }
}
