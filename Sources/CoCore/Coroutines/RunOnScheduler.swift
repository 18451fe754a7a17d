/// Runs `body` as `co_run` does, with the body and its children on `scheduler`.
///
/// It blocks the calling thread, and from top-level code keeps the main queue served. Inside a coroutine it suspends.
@available(*, noasync, message: "co_run blocks its thread; use `try await co_enter { … }`")
public func co_run<T>(
    on scheduler: any CoroutineScheduler, file: StaticString = #fileID, line: UInt = #line,
    _ body: sending () throws -> sending T
) throws -> sending T {
    let visit: SchedulerHandle = SchedulerHandle(scheduler)
    return handedOver(
        try co_run(file: file, line: line) { try visit.visit { try co_run(file: file, line: line, body) } })
}
