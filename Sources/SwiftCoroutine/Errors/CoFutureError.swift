/// Why a future gave no value.
public enum CoFutureError: Error {
    /// The future was cancelled, or released while pending.
    case canceled
    /// The time given to ``CoFuture/await(timeout:)`` ran out.
    case timeout
}
