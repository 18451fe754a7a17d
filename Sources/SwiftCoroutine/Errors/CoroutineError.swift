/// Why a coroutine could not suspend.
public enum CoroutineError: Error {
    /// The coroutine has been cancelled.
    case canceled
    /// The call has to wait, and was made outside a coroutine.
    case calledOutsideCoroutine
}

/// This module's name for what a suspending call of CoCore threw. It is not for errors from a user's code.
func translated(_ error: any Error) -> any Error {
    switch error {
    case is CancellationError: CoroutineError.canceled
    case CoError.outsideCoroutine: CoroutineError.calledOutsideCoroutine
    default: error
    }
}

extension Error {
    /// Whether it says only that something was cancelled.
    var isCancellation: Bool {
        self as? CoFutureError == .canceled || self as? CoroutineError == .canceled
            || self as? CoChannelError == .canceled || self is CancellationError
    }
}
