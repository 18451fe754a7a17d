import CoCore
import TestSupport
import Testing

extension Contract {
    /// The bridge to async/await. The other suites repeat their waiting tests with a task as the waiter.
    @Suite struct Tasks {
        @Test func taskDeliversItsValueOrError() async {
            await everywhere {
                let promise = co_task {
                    await Task.yield()
                    return 1
                }
                checkEqual(try promise.await(), 1)
                checkThrows(Boom()) { try co_task { throw Boom() }.await() }
            }
        }

        @Test func cancellationCrossesFromACoroutineToATask() async {
            await inRealTime {
                let stopped = Promise<Bool>()
                let promise = co_task {
                    try? await Task.sleep(for: never)
                    stopped.fulfill(Task.isCancelled)
                }
                checkThrows(CoError.timedOut) { try co_timeout(soon) { try promise.await() } }
                check(try stopped.await())
            }
        }

        @Test func cancellationCrossesFromATaskToACoroutine() async {
            await inTask {
                let inside = Promise<Coroutine?>()
                let promise = co_async {
                    inside.fulfill(Coroutine.current)
                    try waitForever()
                }
                let task = Task { try await promise.value }
                let coroutine = try await inside.value
                task.cancel()
                let result = await task.result
                checkCancelled { try result.get() }
                try await co_async { try coroutine?.join() }.value
            }
        }

        @Test func cancelledTaskChecksFirstAndDoesNothing() async {
            await inRealTime {
                let (stocked, promise) = (channel(holding: [1]), Promise<Int>())
                let calls: [@Sendable () async throws -> Void] = [
                    { try await stocked.sendAsync(2) }, { for try await _ in stocked.values {} },
                    { _ = try await fulfilled(1).value }, { _ = try await promise.value },
                ]
                for call in calls {
                    let attempt = beginTask {
                        withUnsafeCurrentTask { $0?.cancel() }
                        try await call()
                    }
                    checkCancelled { try attempt.finish() }
                }
                checkEqual(drain(stocked), [1])
                check(promise.wasCancelled)
            }
        }

        @Test func waitingTasksHoldNoThread() async {
            await inTask {
                let (requests, replies) = (Chan<Int>(), Chan<Int>())
                co_launch {
                    for request in try requests.receive(count: 300) { try replies.send(request) }
                    replies.close()
                }
                for number in 0..<300 { Task { try await requests.sendAsync(number) } }
                var sum = 0
                for try await reply in replies.values { sum += reply }
                checkEqual(sum, (0..<300).reduce(0, +))
            }
        }
    }
}
