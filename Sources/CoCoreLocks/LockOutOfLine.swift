import Synchronization

/// Calls the standard `withLock` from a frame of its own. This module exists because it cannot see CoCore's overload.
@inline(never)
package func lockOutOfLine<Value, Result, Failure: Error>(
    _ mutex: borrowing Mutex<Value>, _ body: (inout sending Value) throws(Failure) -> sending Result
) throws(Failure) -> sending Result {
    try mutex.withLock(body)
}
