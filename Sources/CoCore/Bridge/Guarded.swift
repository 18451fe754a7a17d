import Glibc

/// State behind a lock. Not `Synchronization.Mutex`, which Thread Sanitizer misreports in clients' builds.
/// Sendable because `mutex` guards `state`.
@usableFromInline
package final class Guarded<State>: @unchecked Sendable {
    /// First, for `mutex` to find. Keeping it here saves an allocation.
    @usableFromInline var mutexRoom: pthread_mutex_t = pthread_mutex_t()
    /// Unchecked because the lock already keeps two accesses apart.
    @usableFromInline @exclusivity(unchecked) var state: State

    @inlinable
    package init(_ state: State) {
        self.state = state
        pthread_mutex_init(mutex, nil)
    }

    deinit {
        pthread_mutex_destroy(mutex)
    }

    @inlinable @inline(__always)
    var mutex: UnsafeMutablePointer<pthread_mutex_t> {
        addressOfFirstProperty(of: self).assumingMemoryBound(to: pthread_mutex_t.self)
    }

    /// `body` must not suspend, call user code or drop the last reference to a user's value.
    @inlinable
    package func withLock<Result>(_ body: (inout State) throws -> Result) rethrows -> Result {
        pthread_mutex_lock(mutex)
        defer { withExtendedLifetime(self) { _ = pthread_mutex_unlock(mutex) } }
        return try body(&state)
    }
}
