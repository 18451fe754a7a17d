import CCoCore

/// Runs `body` so that the calling coroutine returns to its present thread after every wait. Calls may nest.
///
/// Use it on a balanced pool around code that keeps thread-local state across a wait. On a scheduler that already pins,
/// and outside a coroutine, it does nothing. On one that cannot pin, such as a `DispatchQueue`, a wait inside it throws
/// ``CoError/misuse``. A pinned coroutine is held up by whatever holds its thread.
public func co_pinned<T>(_ body: () throws -> T) rethrows -> T {
    try withFrame { frame in
        cco_pin_enter(frame)
        defer { cco_pin_leave(frame) }
        return try body()
    }
}
