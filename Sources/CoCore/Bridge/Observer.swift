import CCoCore

/// The engine's waiter for code that is not a coroutine: it calls back instead of resuming.
/// Sendable because the engine does the locking.
@usableFromInline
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

    /// Whether a Task may do without `wait` for a case that is ready. In an exploration, others can come in there.
    @usableFromInline
    static var mayBeSkipped: Bool { !isSimulating }

    /// Has the current Task wait for the case. Its cancellation interrupts that.
    @usableFromInline
    nonisolated(nonsending) static func wait(for what: cco_case) async -> cco_status {
        let observer: Observer = Observer()
        return await withTaskCancellationHandler {
            await withUnsafeContinuation { continuation in
                observer.start(what) { continuation.resume(returning: $0) }
            }
        } onCancel: {
            observer.cancel()
        }
    }
}
