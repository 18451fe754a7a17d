import CCoCore

/// A lock that a coroutine may hold while it waits. Waiters get it first in, first out, and hold up no thread.
public final class CoMutex: Sendable {
    /// Its value is the holder's token, or one of the next two.
    @usableFromInline let queue: CoWaitQueue
    @inlinable static var free: Int { 0 }
    /// It belongs to a waiter that has been woken and has not run yet.
    @inlinable static var handedOver: Int { 1 }

    /// Creates a mutex that nobody holds. Any code may call it.
    public convenience init() {
        self.init(describedAs: "a mutex")
    }

    init(describedAs description: StaticString) {
        queue = CoWaitQueue(Self.free, describedAs: description)
    }

    /// Suspends the calling coroutine for the lock, and runs `body` with it.
    ///
    /// If the wait is cancelled, `body` does not run. A caller that already holds it, or whose wait would close a
    /// cycle of locks, joins and asks, gets ``CoError/deadlock``.
    @inlinable
    public func withLock<T>(_ body: () throws -> T) throws -> T {
        try cco_checkpoint().check()
        let caller: Int = cco_holder_token()
        let found: Int = queue.replace(Self.free, with: caller)
        if _slowPath(found != Self.free) { try wait(as: caller, behind: found) }
        defer { queue.wakeOne(setting: Self.handedOver, otherwise: Self.free) }
        return try body()
    }

    @usableFromInline
    func wait(as caller: Int, behind holder: Int) throws {
        if holder == caller || holder == cco_holder_identity() { throw CoError.lockedTwice }
        var found: Int = holder
        while found != Self.free {
            // This is `queue.wait(ifEqual:)`, and also takes part in the search for cycles.
            var expectation: cco_expectation = cco_expectation(value: found, was_woken: false)
            try cco_wait_queue_wait_for_holder(queue.raw, &expectation).check()
            if expectation.was_woken {
                queue.replace(Self.handedOver, with: caller)
                return
            }
            found = queue.replace(Self.free, with: caller)
        }
    }
}

extension CoError {
    static var lockedTwice: CoError { deadlock.because("the caller already holds this lock") }
}
