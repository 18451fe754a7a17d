import CCoCore

/// State behind the engine's kind of lock, which spins, and costs a thread that keeps taking it no atomic instruction.
/// Sendable because that lock guards `state`.
@usableFromInline
final class BrieflyLocked<State>: @unchecked Sendable {
    /// Only its lock is used.
    @usableFromInline let latch: OpaquePointer = cco_latch_create()
    /// Unchecked because the lock already keeps two accesses apart.
    @usableFromInline @exclusivity(unchecked) var state: State

    init(_ state: State) {
        self.state = state
    }

    deinit {
        cco_latch_free(latch)
    }

    /// `body` must not suspend, take another such lock, call user code or drop the last reference to a user's value.
    @inlinable @inline(__always)
    func withLock<Result>(_ body: (inout State) -> Result) -> Result {
        cco_latch_lock(latch)
        defer { cco_latch_unlock(latch) }
        return body(&state)
    }
}
