import CCoCore

/// A lock that a coroutine may hold while it waits. Waiters get it first in, first out, and hold up no thread.
public final class CoMutex: Sendable {
    /// Its value is the holder's token, or one of the next two.
    private let queue: CoWaitQueue
    /// The queue's, kept here to save a load.
    @usableFromInline nonisolated(unsafe) let raw: OpaquePointer
    private static var free: Int { 0 }
    /// It belongs to a waiter that has been woken and has not run yet.
    private static var handedOver: Int { 1 }

    /// With a shorter one, a passing burst would be delayed; with a longer, more time is lost before it ends. A guess.
    private static var shortestConvoy: Int { 32 }
    /// A few times what a wake of another thread takes, so that the line empties before the first to rest is back.
    private static var restPerTurn: Duration { .microseconds(8) }
    private static var longestRest: Duration { .milliseconds(1) }

    /// Creates a mutex that nobody holds. Any code may call it.
    public convenience init() {
        self.init(describedAs: "a mutex")
    }

    init(describedAs description: StaticString) {
        queue = CoWaitQueue(Self.free, describedAs: description)
        raw = queue.raw
    }

    /// Suspends the calling coroutine for the lock, and runs `body` with it.
    ///
    /// If the wait is cancelled, `body` does not run. A caller that already holds it, or whose wait would close a
    /// cycle of locks, joins and asks, gets ``CoError/deadlock``. While several threads keep its line from ever
    /// emptying, a caller also waits for up to a millisecond after it has unlocked.
    @inlinable
    public func withLock<T>(_ body: () throws -> T) throws -> T {
        try lock()
        defer { if _slowPath(unlock()) { restIfInConvoy() } }
        return try body()
    }

    @inlinable @inline(__always)
    func lock() throws {
        if _slowPath(!withExtendedLifetime(self) { cco_wait_queue_try_take(raw) }) { try lockSlowly() }
    }

    /// Returns whether it went to a waiter.
    @inlinable @inline(__always) @discardableResult
    func unlock() -> Bool {
        withExtendedLifetime(self) { cco_wait_queue_give_back(raw) }
    }

    /// Coroutines on several threads that lock in a loop fall into a convoy: each is back in line before the next has
    /// woken, so every turn costs a wake of a thread, for ever. Letting a newcomer go first would end that, and the order
    /// with it. Instead, whoever leaves such a line rests, for longer each time, until the line has once been empty.
    @usableFromInline
    func restIfInConvoy() {
        let length: Int = withExtendedLifetime(self) { cco_wait_queue_convoy(raw) }
        if length >= Self.shortestConvoy { Self.rest(turns: length) }
    }

    @inline(never)
    private static func rest(turns: Int) {
        co_shield { try? co_delay(min(restPerTurn * turns, longestRest)) }
    }

    @usableFromInline
    func lockSlowly() throws {
        try cco_checkpoint().check()
        let caller: Int = cco_holder_token()
        var found: Int = queue.replace(Self.free, with: caller)
        if found > Self.handedOver && (found == caller || found == cco_holder_identity()) { throw CoError.lockedTwice }
        while found != Self.free {
            // This is `queue.wait(ifEqual:)`, and also takes part in the search for cycles.
            var expectation: cco_expectation = cco_expectation(value: found, was_woken: false)
            try cco_wait_queue_wait_for_holder(raw, &expectation).check()
            if expectation.was_woken {
                queue.replace(Self.handedOver, with: caller)
                return
            }
            found = queue.replace(Self.free, with: caller)
        }
    }
}

extension CoError {
    static var lockedTwice: CoError {
        deadlock.because("\(Coroutine.current?.description ?? "the caller") already holds this lock")
    }
}
