import Foundation

extension OperationQueue {
    /// Adds an operation that runs `body` as a coroutine, and holds its place in the queue until the body ends.
    ///
    /// The body runs on the queue's `underlyingQueue` if it has one, and otherwise on the shared pool. An error that it
    /// throws goes to `Coroutine.onUnhandledError`.
    ///
    /// Call it from anywhere. Cancelling the operation cancels the coroutine; a body that has not begun never runs.
    /// Cancelling the caller does not reach it.
    @discardableResult
    public func co_addOperation(
        file: StaticString = #fileID, line: UInt = #line, _ body: sending @escaping () throws -> Void
    ) -> Operation {
        co_addOperation(after: [], file: file, line: line, body)
    }

    /// Adds an operation, as `co_addOperation(file:line:_:)` does, that starts once all of `dependencies` have finished.
    ///
    /// Use it in place of `addDependency`, which comes too late if the queue has already started the operation.
    @discardableResult
    public func co_addOperation(
        after dependencies: [Operation], file: StaticString = #fileID, line: UInt = #line,
        _ body: sending @escaping () throws -> Void
    ) -> Operation {
        let scheduler: any CoroutineScheduler = underlyingQueue ?? CoPool.shared
        // The operation launches at most once, so the body still has one owner.
        nonisolated(unsafe) let work: () throws -> Void = body
        let operation: CoroutineOperation = CoroutineOperation { [name] in
            co_launch(on: scheduler, name: name, file: file, line: line) { try work() }
        }
        dependencies.forEach(operation.addDependency)
        addOperation(operation)
        return operation
    }
}
