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
