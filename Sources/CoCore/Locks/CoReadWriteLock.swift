import CCoCore

/// A lock for many readers or one writer, which a coroutine may hold while it waits.
///
/// It is first in, first out, so a reader that comes after a waiting writer goes after it, and nobody starves.
public final class CoReadWriteLock: Sendable {
    private struct State {
        var readers: Set<Int> = []
        /// How many hold the turnstile or wait for it. While there are none, a reader can walk in.
        var inLine: Int = 0
    }

    private let state: Guarded<State> = Guarded(State())
    /// Keeps the line in order. A writer holds it throughout, and a reader only until it is counted.
    private let turnstile: CoMutex = CoMutex(describedAs: "a read-write lock")
    /// Counts the times that the last reader has left while others were in line.
    private let emptyings: CoWaitQueue = CoWaitQueue(0, describedAs: "a read-write lock's readers")

    /// Creates a lock that nobody holds. Any code may call it.
    public init() {}

    /// Suspends the calling coroutine until no writer is ahead of it, and runs `body` beside any other readers.
    ///
    /// If the wait is cancelled, `body` does not run. A caller that already holds it gets ``CoError/deadlock``.
    public func withReadLock<T>(_ body: () throws -> T) throws -> T {
        try cco_checkpoint().check()
        let reader: Int = cco_holder_identity()
        let hasWalkedIn: Bool = state.withLock { $0.inLine == 0 && $0.readers.insert(reader).inserted }
        if !hasWalkedIn { try inTurn { _ = state.withLock { $0.readers.insert(reader) } } }
        defer {
            leave(reader)
            if !hasWalkedIn { turnstile.restIfInConvoy() }
        }
        return try body()
    }

    /// Suspends the calling coroutine until all who are ahead of it have left, and runs `body` alone.
    ///
    /// If the wait is cancelled, `body` does not run. A caller that already holds it gets ``CoError/deadlock``.
    public func withWriteLock<T>(_ body: () throws -> T) throws -> T {
        try cco_checkpoint().check()
        defer { turnstile.restIfInConvoy() }
        return try inTurn {
            while case let seen = emptyings.value, state.withLock({ !$0.readers.isEmpty }) {
                try emptyings.wait(ifEqual: seen)
            }
            return try body()
        }
    }

    private func inTurn<T>(_ body: () throws -> T) throws -> T {
        let caller: Int = cco_holder_identity()
        try state.withLock { state in
            if state.readers.contains(caller) { throw CoError.lockedTwice }
            state.inLine += 1
        }
        defer { state.withLock { $0.inLine -= 1 } }
        try turnstile.lock()
        defer { turnstile.unlock() }
        return try body()
    }

    private func leave(_ reader: Int) {
        let wakes: Bool = state.withLock { state in
            state.readers.remove(reader)
            return state.readers.isEmpty && state.inLine > 0
        }
        guard wakes else { return }
        emptyings.add(1)
        emptyings.wakeAll()
    }
}
