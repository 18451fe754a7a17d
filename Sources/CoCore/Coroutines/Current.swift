import CCoCore

/// Whether the calling code is neither cancelled nor past a deadline. Any code may call it, and it never suspends.
public func co_isActive() -> Bool {
    !cco_is_cancelled()
}

/// Whether the calling code is cancelled or past a deadline. Any code may call it, and it never suspends.
public func co_isCancelled() -> Bool {
    cco_is_cancelled()
}

/// Throws `CancellationError` if the calling code is cancelled or past a deadline, and before that any error that has cut
/// one of its loops short. Any code may call it, and it never suspends.
public func co_checkCancellation() throws {
    try cco_check_cancellation().check()
}

/// Suspends the calling coroutine for at least `duration`. Cancelling ends the wait.
///
/// Zero or less is a ``co_pause()``. More than 292 years is for ever.
public func co_delay(_ duration: Duration) throws {
    try cco_delay(duration.engineNanoseconds).check()
}

/// Suspends the calling coroutine for at least this many seconds. Cancelling ends the wait.
///
/// Zero or less is a ``co_pause()``, infinity is for ever, and NaN throws ``CoError/misuse``.
public func co_delay(_ seconds: Double) throws {
    guard !seconds.isNaN else { throw CoError.misuse.because("co_delay was given NaN seconds") }
    let never: Double = 1e10
    // Rounded to the nearest nanosecond, so that 0.1 is 100 ms exactly in virtual time.
    let nanoseconds: Double = (min(max(seconds, 0), never) * 1e9).rounded()
    try cco_delay(Int64(exactly: nanoseconds) ?? .max).check()
}

/// Lets the others on this scheduler run. It throws if the caller is cancelled, and does nothing outside a coroutine.
public func co_pause() throws {
    try cco_pause().check()
}

/// The present instant, which is virtual under `co_simulate`. Any code may call it.
public func co_now() -> ContinuousClock.Instant {
    VirtualClock.now
}

/// Stores a value for the calling coroutine until it ends; nil removes it. Children do not inherit it.
/// Outside a coroutine it does nothing.
public func co_setspecific(_ key: String, _ value: Any?) {
    guard let locals = Coroutine.current?.locals else { return }
    // The old value's deinit may come back here, so it must outlive the access.
    withExtendedLifetime(locals.specifics[key]) { locals.specifics[key] = value }
}

/// The value that the calling coroutine stored under `key`, or nil.
public func co_getspecific(_ key: String) -> Any? {
    Coroutine.existingLocals?.specifics[key]
}
