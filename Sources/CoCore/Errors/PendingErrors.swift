import CCoCore

// A `for` loop, `reduce` and the like cannot throw. When their source fails or their caller is cancelled, they leave
// that pending (see task/scope.c). The next suspending call throws it, or else whatever would hand the result on.

/// A pending error, as the engine keeps it.
final class ErrorBox {
    private let error: any Error

    private init(_ error: any Error) {
        self.error = error
    }

    /// Released by `take`.
    static func retained(_ error: any Error) -> UnsafeMutableRawPointer {
        Unmanaged.passRetained(ErrorBox(error)).toOpaque()
    }

    static func read(_ box: UnsafeMutableRawPointer) -> any Error {
        Unmanaged<ErrorBox>.fromOpaque(box).takeUnretainedValue().error
    }

    static func take(_ box: UnsafeMutableRawPointer) -> any Error {
        Unmanaged<ErrorBox>.fromOpaque(box).takeRetainedValue().error
    }
}

extension Coroutine {
    /// What has cut a loop of the calling code short and has not been thrown yet. It stays pending.
    ///
    /// Code that would save or send data without suspending asks first, and starts nothing if there is one.
    package static var pendingError: (any Error)? {
        if let box = cco_pending_peek() { return ErrorBox.read(box) }
        return cco_pending_status().succeeded ? nil : CancellationError()
    }

    /// For an iterator that is about to return nil because of `error`.
    @usableFromInline
    package static func endLoop(with error: any Error) {
        if error is CancellationError && cco_is_cancelled() { return cco_pending_set_cancellation() }
        stopIfAsyncLoopCannotWait(error)
        cco_pending_set(ErrorBox.retained(error)) { box in
            let error: any Error = ErrorBox.take(box)
            if cco_pending_has_place() { Coroutine.reportOvertaken(error) } else { Coroutine.reportUncaught(error) }
        }
    }

    /// Whatever the handler: such a loop has not ended, and what follows it would take a part for the whole.
    private static func stopIfAsyncLoopCannotWait(_ error: any Error) {
        guard CoError.outsideCoroutine ~= error, cco_thread_is_in_task(), cco_coroutine_current() == nil else { return }
        fatalError(
            "A loop over a channel or a generator has to wait, and cannot (\(error)). In async code, loop over its "
                + "`values`, or use co_enter; to take only what a channel holds, call tryReceive()")
    }
}

/// Calls `body`, and throws what a loop has left pending instead of returning a result that may be partial.
/// The caller is in a coroutine, a generator or a deadline.
@inlinable @inline(__always)
package func handingOn<T>(_ body: () throws -> T) throws -> T {
    let value: T
    do {
        value = try body()
    } catch {
        throw settlePendingError(beside: error)
    }
    try cco_pending_status().check()
    return value
}

/// Returns the one to throw. A failure goes before a cancellation, and of two failures the pending one is reported.
@usableFromInline
func settlePendingError(beside thrown: any Error) -> any Error {
    guard let pending = cco_pending_take().map(ErrorBox.take) else { return thrown }
    if thrown is CancellationError { return pending }
    Coroutine.reportOvertaken(pending)
    return thrown
}

/// The same as ``handingOn(_:)`` for a callback, which runs as if outside any coroutine.
@inlinable @inline(__always)
package func handingOnOutside<T>(_ body: () throws -> T) throws -> T {
    try outsideCoroutine {
        try withFrame { frame in
            cco_catcher_enter(frame)
            defer { cco_catcher_leave(frame) }
            return try handingOn(body)
        }
    }
}
