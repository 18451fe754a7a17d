import Glibc

/// State behind a lock. Not `Synchronization.Mutex`, which Thread Sanitizer misreports in clients' builds.
/// Sendable because `mutex` guards `state`.
@usableFromInline
package final class Guarded<State>: @unchecked Sendable {
    @usableFromInline let mutex: UnsafeMutablePointer<pthread_mutex_t> = .allocate(capacity: 1)
    /// Unchecked because the lock already keeps two accesses apart.
    @usableFromInline @exclusivity(unchecked) var state: State

    @inlinable
    package init(_ state: State) {
        self.state = state
        pthread_mutex_init(mutex, nil)
    }

    deinit {
        pthread_mutex_destroy(mutex)
        mutex.deallocate()
    }

    /// `body` must not suspend, call user code or drop the last reference to a user's value.
    @inlinable
    package func withLock<Result>(_ body: (inout State) throws -> Result) rethrows -> Result {
        pthread_mutex_lock(mutex)
        defer { pthread_mutex_unlock(mutex) }
        return try body(&state)
    }
}
