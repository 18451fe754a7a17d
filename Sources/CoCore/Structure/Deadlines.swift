import CCoCore

/// Runs `body` in the calling code, and cancels it and the children launched in it when `limit` has passed.
///
/// Calls inside then throw `CancellationError`, which this turns into ``CoError/timedOut``; an outer cancellation wins.
/// A body that returns keeps its value, unless one of its loops was cut short. A limit of zero or less has
/// already passed. Any code may call it, and timeouts nest.
@inlinable
public func co_timeout<T>(_ limit: Duration, _ body: () throws -> T) throws -> T {
    try withFrame { frame in
        try cco_deadline_enter(frame, limit.engineNanoseconds).check()
        let value: T
        do {
            value = try handingOn(body)
        } catch {
            let ending: cco_status = cco_deadline_leave(frame, error is CancellationError ? CCO_CANCELLED : CCO_FAILED)
            throw ending == CCO_TIMED_OUT ? CoError.timedOut.withEngineReason : error
        }
        _ = cco_deadline_leave(frame, CCO_OK)
        return value
    }
}

/// Runs `body` hidden from outer cancellation and deadlines, so that clean-up can suspend. Those inside it still apply.
/// It also hides an error that a loop has left pending. Any code may call it.
public func co_shield<T>(_ body: () throws -> T) rethrows -> T {
    try withFrame { frame in
        cco_shield_enter(frame)
        defer { cco_shield_leave(frame) }
        return try body()
    }
}
