/// Runs `body` as `co_run` does, with the body and its children on `scheduler`.
///
/// It blocks the calling thread, and from top-level code keeps the main queue served. Inside a coroutine it suspends.
@available(*, noasync, message: "co_run blocks its thread; use `try await co_enter { … }`")
@discardableResult
public func co_run<T>(
    on scheduler: any CoroutineScheduler, file: StaticString = #fileID, line: UInt = #line,
    _ body: sending () throws -> sending T
) throws -> sending T {
    handedOver(try SchedulerHandle(scheduler).run(file: file, line: line, body))
}

extension SchedulerHandle {
    func run<T>(file: StaticString, line: UInt, _ body: () throws -> T) throws -> T {
        try co_run(file: file, line: line) { try visit { try co_run(file: file, line: line, body) } }
    }
}
