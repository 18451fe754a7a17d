import CCoCore

/// Calls `body` until it returns, at most `attempts` times, and suspends the calling coroutine between them.
///
/// It throws the last error, or at once one that `isWorthRetrying` refuses. The caller's own cancellation or deadline is
/// never retried, and ends the wait; a `co_timeout` inside `body` is an error like any other. When a deadline
/// ends it, the ``CoError/timedOut`` describes the last error. Fewer attempts than 1 throw ``CoError/misuse``.
public func co_retry<T>(
    attempts: Int, backoff: CoBackoff, when isWorthRetrying: (any Error) -> Bool = { _ in true },
    _ body: () throws -> T
) throws -> T {
    try co_checkCancellation()
    guard attempts >= 1 else { throw CoError.misuse.because("attempts must be at least 1, but is \(attempts)") }
    try backoff.validate()
    var last: (attempt: Int, error: any Error)?
    do {
        for attempt in 1..<attempts {
            do {
                return try handingOn(body)
            } catch {
                if (error is CancellationError && co_isCancelled()) || !isWorthRetrying(error) { throw error }
                last = (attempt, error)
            }
            try co_delay(backoff.delay(afterFailure: attempt))
        }
        return try handingOn(body)
    } catch let error as CancellationError {
        if let last { cco_deadline_explain("while retrying, after attempt \(last.attempt) failed with: \(last.error)") }
        throw error
    }
}
