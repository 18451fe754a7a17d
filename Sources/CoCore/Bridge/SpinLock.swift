import CCoCore

/// The engine's kind of lock, which spins, and costs a thread that keeps taking it no atomic instruction. A mutex would
/// cost as much as reading or writing a line does.
@usableFromInline
package struct SpinLock: ~Copyable {
    /// Only its lock is used.
    @usableFromInline let latch: OpaquePointer = cco_latch_begin(.allocate(capacity: 1))

    package init() {}

    deinit {
        cco_latch_end(latch)
        UnsafeMutablePointer<cco_latch_room>(latch).deallocate()
    }

    /// `body` must not suspend, take another such lock, call user code or drop the last reference to a user's value.
    @inlinable @inline(__always)
    package func withLock<Value>(_ body: () throws -> Value) rethrows -> Value {
        cco_latch_lock(latch)
        defer { cco_latch_unlock(latch) }
        return try body()
    }
}

/// State behind that lock. Sendable because the lock guards `state`.
@usableFromInline
final class BrieflyLocked<State>: @unchecked Sendable {
    @usableFromInline let lock: SpinLock = SpinLock()
    /// Unchecked because the lock already keeps two accesses apart.
    @usableFromInline @exclusivity(unchecked) var state: State

    init(_ state: State) {
        self.state = state
    }

    @inlinable @inline(__always)
    func withLock<Result>(_ body: (inout State) -> Result) -> Result {
        lock.withLock { body(&state) }
    }
}
