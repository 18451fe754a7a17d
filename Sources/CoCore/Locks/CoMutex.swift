/// A lock that a coroutine may hold while it waits. Waiters get it first in, first out, and hold up no thread.
public final class CoMutex: Sendable {
    @usableFromInline let queue: CoWaitQueue
    @inlinable static var free: Int { 0 }
    @inlinable static var taken: Int { 1 }

    /// Creates a mutex that nobody holds. Any code may call it.
    public convenience init() {
        self.init(describedAs: "a mutex")
    }

    init(describedAs description: StaticString) {
        queue = CoWaitQueue(Self.free, describedAs: description)
    }

    /// Suspends the calling coroutine for the lock, and runs `body` with it.
    ///
    /// If the wait is cancelled, `body` does not run. A wait that could never end throws ``CoError/deadlock``: that of a
    /// caller which holds the lock, or is in a group or a crossing inside it, or would close a cycle of locks and joins.
    @inlinable
    public func withLock<T>(_ body: () throws -> T) throws -> T {
        try queue.withOwnership(replacing: Self.free, with: Self.taken, body)
    }
}
