import CCoCore

/// Suspends the calling coroutine until a read from `fd` would not block, as at its end or after an error.
///
/// Cancelling ends the wait. A descriptor that is not open throws ``CoError/misuse``. Do not close one while a
/// coroutine waits on it: the system tells nobody, so cancel the waiter first.
public func co_wait(readable fd: Int32) throws {
    try cco_wait_descriptor(fd, CCO_READ).check()
}

/// Suspends the calling coroutine until a write to `fd` would not block, as after an error.
///
/// Cancelling ends the wait. A descriptor that is not open throws ``CoError/misuse``. Do not close one while a
/// coroutine waits on it: the system tells nobody, so cancel the waiter first.
public func co_wait(writable fd: Int32) throws {
    try cco_wait_descriptor(fd, CCO_WRITE).check()
}
