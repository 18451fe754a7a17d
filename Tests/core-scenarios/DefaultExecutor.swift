import CoCore
import Foundation

private actor Witness {
    func thread() -> pthread_t { currentThread() }
}

/// Out of line, since the compiler takes `pthread_self` for a constant.
@inline(never) @_optimize(none)
private func currentThread() -> pthread_t { pthread_self() }

private func thread(of pool: CoPool) async throws -> pthread_t {
    try await co_async(on: pool) { currentThread() }.value
}

func replaceDefaultExecutor(_ variant: String) throws {
    let pool = variant == "balanced" ? CoPool.balanced(threads: 1) : CoPool(threads: variant == "sleeps" ? 2 : 1)
    switch variant {
    case "places": try showPlaces(on: pool)
    case "threads": try showThreads(beside: pool)
    case "sleeps", "balanced": try sleepBesideAComputation(on: pool)
    case "late": try moveBusyTasks(to: pool)
    case "blocked":
        try pool.becomeDefaultExecutor()
        blockTask(with: "run")
    default: try tryTwice(pool, afterAnotherLibrary: variant == "taken")
    }
}

private func showPlaces(on pool: CoPool) throws {
    try pool.becomeDefaultExecutor()
    let main = currentThread()
    let report: @Sendable () async throws -> Void = {
        let other = CoPool(threads: 1)
        let names = [main: "main", try await thread(of: pool): "pool", try await thread(of: other): "other"]
        func show(_ what: String, _ thread: pthread_t) { say("\(what): \(names[thread] ?? "elsewhere")") }
        show("Task", await Task { currentThread() }.value)
        async let child = currentThread()
        show("child", await child)
        show("actor", await Witness().thread())
        try await Task.sleep(for: .milliseconds(1))
        show("after a sleep", currentThread())
        await Task.yield()
        show("after a yield", currentThread())
        show("MainActor", await MainActor.run { currentThread() })
        show("after MainActor", currentThread())
        show("preferring another", await Task(executorPreference: other) { currentThread() }.value)
        show("co_task", try await co_async(on: other) { try co_task { currentThread() }.await() }.value)
        show("co_await", try await co_async(on: other) { try co_await { currentThread() } }.value)
        show(
            "co_enter",
            try await co_enter {
                try co_delay(.milliseconds(1))
                return try co_await { await Task { currentThread() }.value }
            })
        let priority = Promise<Bool>()
        Task(priority: .low) { priority.fulfill(Task.currentPriority == .low) }
        say("keeps its priority: \(try await priority.value)")
    }
    try co_run { try co_task(report).await() }
}

private func threadNumbers() throws -> Set<String> {
    Set(try FileManager.default.contentsOfDirectory(atPath: "/proc/self/task"))
}

/// Names the threads that sleeps and yields bring, which would include Dispatch's if they went through it.
private func showThreads(beside pool: CoPool) throws {
    // A sanitizer starts a thread of its own with the program's first.
    try co_run(on: pool) {}
    let earlier = try threadNumbers()
    try pool.becomeDefaultExecutor()
    exitAfterTask {
        try await Task.sleep(for: .milliseconds(1))
        try await Task.sleep(nanoseconds: 1000)
        await Task.yield()
        let added = try threadNumbers().subtracting(earlier)
        let names = try added.map { try String(contentsOfFile: "/proc/self/task/\($0)/comm", encoding: .utf8) }
        say("others: \(names.filter { $0 != "cokit-events\n" })")
    }
}

private func sleepBesideAComputation(on pool: CoPool) throws {
    try pool.becomeDefaultExecutor()
    exitAfterTask {
        let start = ContinuousClock.now
        try await withThrowingTaskGroup { group in
            group.addTask { try await Task.sleep(for: .milliseconds(20)) }
            group.addTask { try await Task.sleep(for: .seconds(Int32.max)) }
            group.addTask { try await Task.sleep(nanoseconds: .max) }
            group.addTask { while !Task.isCancelled {} }
            try await group.next()
            group.cancelAll()
        }
        say("long enough: \(.now - start >= .milliseconds(20))")
        try await Task.sleep(until: .now - .seconds(1), clock: .suspending)
        say("past")
    }
}

/// The runtime's executor changes under Tasks that are using it.
private func moveBusyTasks(to pool: CoPool) throws {
    try co_run {
        let worker = try co_async(on: pool) { currentThread() }.await()
        let started = Chan<Void>(capacity: 4)
        let tasks = (0..<4).map { number in
            co_task {
                try await started.sendAsync(())
                while currentThread() != worker {
                    if number % 2 == 0 { await Task.yield() } else { try await Task.sleep(nanoseconds: 1) }
                }
            }
        }
        for _ in tasks { try started.receive() }
        try pool.becomeDefaultExecutor()
        for task in tasks { try task.await() }
        say("moved")
    }
}

private func tryTwice(_ pool: CoPool, afterAnotherLibrary: Bool) throws {
    typealias Hook = @convention(c) (UnsafeRawPointer, @convention(c) (UnsafeRawPointer) -> Void) -> Void
    if afterAnotherLibrary {
        dlsym(nil, "swift_task_enqueueGlobal_hook").storeBytes(of: { $1($0) }, as: Hook.self)
    }
    for each in [pool, pool, CoPool(threads: 1)] { say(outcome(of: each.becomeDefaultExecutor)) }
    exitAfterTask { say("on the pool: \(try await thread(of: pool) == currentThread())") }
}
