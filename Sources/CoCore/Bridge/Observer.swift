import CCoCore

/// The engine's waiter for code that is not a coroutine: it calls back instead of resuming.
/// Sendable because the engine does the locking.
package final class Observer: @unchecked Sendable {
    private let raw: OpaquePointer = cco_observer_create()

    package init() {}

    deinit {
        cco_observer_release(raw)
    }

    /// `done` is called once, as if outside a coroutine, with how the case ended.
    func start(_ what: cco_case, _ done: @escaping (cco_status) -> Void) {
        cco_observer_start(raw, what, { Callback<cco_status>.call($0, $1) }, Callback<cco_status>.retained(done))
    }

    /// The caller keeps the case's source alive.
    package func cancel() {
        cco_observer_cancel(raw)
    }

    /// Has the current Task wait for what `start` begins with an observer, which the Task's cancellation interrupts.
    nonisolated(nonsending) static func wait<Outcome>(
        _ start: (Observer, @escaping (Outcome) -> Void) -> Void
    ) async -> Outcome {
        if cco_task_must_yield() { await Task.yield() }  // it may find that it need not wait
        let observer: Observer = Observer()
        return await withTaskCancellationHandler {
            await withUnsafeContinuation { continuation in
                start(observer) { continuation.resume(returning: handedOver($0)) }
            }
        } onCancel: {
            observer.cancel()
        }
    }
}
