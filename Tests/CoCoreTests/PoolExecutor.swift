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

/// Counts the Tasks that have been added and whose results are not taken yet.
private func leaves(below size: Int, live: Locked<(now: Int, most: Int)>) async -> Int {
    if size == 1 { return 1 }
    live.withLock { $0 = ($0.now + 10, max($0.most, $0.now + 10)) }
    defer { live.withLock { $0.now -= 10 } }
    return await withTaskGroup { group in
        for _ in 0..<10 { group.addTask { await leaves(below: size / 10, live: live) } }
        return await group.reduce(0, +)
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

        @Test func tasksStartInOrderWhileFewWait() async {
            await inTask {
                let order = Locked<[Int]>([])
                await withTaskExecutorPreference(CoPool(threads: 1)) {
                    await withTaskGroup { group in
                        for number in 0..<1000 { group.addTask { order.append(number) } }
                    }
                }
                checkEqual(order.value, Array(0..<1000))
            }
        }

        @Test func treeOfTasksUnfoldsInDepth() async {
            await inTask {
                for threads in [1, 3] {
                    let live = Locked((now: 0, most: 0))
                    let count = await withTaskExecutorPreference(CoPool(threads: threads)) {
                        await leaves(below: 100_000, live: live)
                    }
                    checkEqual(count, 100_000)
                    // With more threads, one that the system holds up keeps its share of the tree waiting.
                    check(threads > 1 || live.value.most < 30_000, "\(live.value.most) Tasks at once")
                }
            }
        }

        @Test func crowdOfTasksAllStartBesideOnesThatNeverRest() async {
            await inTask {
                let pool = CoPool(threads: 1)
                let isOver = Locked(false)
                await withTaskExecutorPreference(pool) {
                    // The yielders keep the backlog crowded, and the chain keeps a newer Task above the group's.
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
