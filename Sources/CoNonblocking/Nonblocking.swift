import CCoCore
import CCoNonblocking
@_exported import CoCore

/// Runs `body` so that the C library's blocking calls suspend the coroutine and leave its thread to others, whichever
/// library makes them.
///
/// ```swift
/// let result = try co_timeout(.seconds(2)) { try co_nonblocking { PQexec(connection, sql) } }
/// ```
///
/// Those calls are reads and writes on sockets, pipes and terminals, `connect`, `accept`, `poll`, `select`,
/// `epoll_wait`, the sleeps and `getaddrinfo`. Each gives the result and the `errno` that it would give on a thread.
/// Closing a descriptor inside `body` wakes whoever waits for it.
///
/// It checks for cancellation first, so clean up under `co_shield`. After a cancellation or a deadline those calls fail
/// with `ECANCELED`, and once one has, this throws in place of what `body` returns or throws. So free what the library
/// allocated inside `body`, or store it in a variable outside.
///
/// The coroutine keeps its thread. While it holds a pthread lock, such as an `NSLock`, its calls really block. A Swift
/// `Mutex` cannot be seen, so do not hold one across a call that waits.
///
/// - Throws: `CoError.misuse` on a scheduler that cannot keep a coroutine on its thread, and in a library that was
///   loaded by `dlopen`. Outside a coroutine, `CoError.outsideCoroutine` if a call had to wait.
@inlinable
public func co_nonblocking<T>(_ body: () throws -> T) throws -> T {
    var outcome: Result<T, any Error>?
    try callInScope { outcome = Result { try body() } }.check()
    return try outcome!.get()
}

@usableFromInline
func callInScope(_ body: () -> Void) -> cco_status {
    withoutActuallyEscaping(body) { body in
        var body: () -> Void = body
        return withUnsafeMutablePointer(to: &body) { address in
            cco_nonblocking(
                { address in
                    address!.assumingMemoryBound(to: (() -> Void).self).pointee()
                    return CCO_OK
                }, address)
        }
    }
}
