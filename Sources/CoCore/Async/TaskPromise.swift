import CCoCore

/// Runs `work` in a Swift Task. Any code may call it. Cancelling the promise cancels the Task.
public func co_task<T: Sendable>(_ work: sending @escaping () async throws -> T) -> Promise<T> {
    let promise: Promise<T> = Promise()
    let state: PromiseState<T> = promise.state
    let hold: Guarded<SimulationHold?>? = SimulationHold().map { Guarded($0) }
    let task: Task<Void, Never> = Task(priority: .inherited) {
        do {
            state.fulfill(try await work())
        } catch {
            state.conclude(.failure(error), wasCancelled: Task.isCancelled)
        }
        _ = hold?.withLock { $0.take() }
    }
    state.onCancel { task.cancel() }
    return promise
}

extension TaskPriority {
    /// That of the Task which the calling code is in, or which its coroutine or an ancestor was launched from.
    static var inherited: TaskPriority? {
        let rawValue: UInt8 = cco_priority()
        return rawValue == 0 ? nil : TaskPriority(rawValue: rawValue)
    }
}
