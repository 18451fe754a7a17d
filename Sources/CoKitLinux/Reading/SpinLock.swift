import Glibc

/// A lock that is held only to copy bytes. A mutex would cost as much as reading or writing a line does.
struct SpinLock: ~Copyable {
    private let word: UnsafeMutablePointer<pthread_spinlock_t> = .allocate(capacity: 1)

    init() {
        pthread_spin_init(word, Int32(PTHREAD_PROCESS_PRIVATE))
    }

    deinit {
        pthread_spin_destroy(word)
        word.deallocate()
    }

    /// `body` must not suspend.
    @inline(__always)
    func withLock<Value>(_ body: () throws -> Value) rethrows -> Value {
        while pthread_spin_trylock(word) != 0 { sched_yield() }
        defer { pthread_spin_unlock(word) }
        return try body()
    }
}
