import CoCore
import Dispatch
import TestSupport

/// A call that another coroutine or task has begun, and that has either finished or is waiting.
struct Attempt<Value: Sendable>: Sendable {
    fileprivate let outcome: Promise<Result<Value, any Error>>
    let cancel: @Sendable () -> Void

    var isWaiting: Bool { outcome.isPending }

    /// Waits for the call, then returns or throws what it did.
    @discardableResult func finish() throws -> Value { try outcome.await().get() }
}

/// Runs `body` in a child coroutine up to its first wait, so that tests need no sleep to order their waiters.
func begin<Value: Sendable>(_ body: @escaping @Sendable () throws -> Value) -> Attempt<Value> {
    let outcome = Promise<Result<Value, any Error>>()
    let coroutine = co_launch_now { outcome.fulfill(Result(catching: body)) }
    return Attempt(outcome: outcome, cancel: { coroutine.cancel() })
}

/// Runs `body` in a task up to its first wait.
func beginTask<Value: Sendable>(_ body: @escaping @Sendable () async throws -> Value) -> Attempt<Value> {
    let outcome = Promise<Result<Value, any Error>>()
    let executor = WatchedExecutor()
    let task = Task(executorPreference: executor) {
        do { outcome.fulfill(.success(try await body())) } catch { outcome.fulfill(.failure(error)) }
    }
    executor.jobs.wait()
    return Attempt(outcome: outcome, cancel: { task.cancel() })
}

private final class WatchedExecutor: TaskExecutor {
    let jobs = DispatchGroup()

    func enqueue(_ job: consuming ExecutorJob) {
        let job = UnownedJob(job)
        DispatchQueue.global().async(group: jobs) { job.runSynchronously(on: self.asUnownedTaskExecutor()) }
    }
}

/// The two kinds of caller that can wait on a channel or a promise.
enum Waiter: CaseIterable {
    case coroutine, task

    func receive(from channel: Chan<Int>) -> Attempt<Int> {
        if self == .coroutine { return begin { try channel.receive() } }
        return beginTask {
            for try await element in channel.values { return element }
            throw CoError.closed
        }
    }

    func send(_ element: Int, to channel: Chan<Int>) -> Attempt<Void> {
        self == .coroutine ? begin { try channel.send(element) } : beginTask { try await channel.sendAsync(element) }
    }

    func wait(for promise: Promise<Int>) -> Attempt<Int> {
        self == .coroutine ? begin { try promise.await() } : beginTask { try await promise.value }
    }
}
