import CCoCore

/// The engine's kind of lock, which costs a thread that keeps taking it no atomic instruction. A mutex would cost as
/// much as reading or writing a line does.
struct SpinLock: ~Copyable {
    /// Only its lock is used.
    private let latch: OpaquePointer = cco_latch_create()

    deinit {
        cco_latch_free(latch)
    }

    /// `body` must not suspend or call the engine.
    @inline(__always)
    func withLock<Value>(_ body: () throws -> Value) rethrows -> Value {
        cco_latch_lock(latch)
        defer { cco_latch_unlock(latch) }
        return try body()
    }
}
