import CCoCore

/// A number and a queue of waiters, in the manner of a futex, from which to build locks and signals of your own.
///
/// A waiter says which value it last saw, and waits only if that is still the value. So whoever changes the value and
/// then wakes cannot be missed. Waiters are woken first in, first out. Any code may use all but the waits, and
/// none of that suspends. Sendable because the engine does the locking.
public final class CoWaitQueue: @unchecked Sendable {
    @usableFromInline let raw: OpaquePointer

    /// Creates a queue with no waiters.
    public convenience init(_ value: Int = 0) {
        self.init(value, describedAs: "a wait queue")
    }

    /// A dump says that its waiters wait on `description`.
    package init(_ value: Int, describedAs description: StaticString) {
        raw = cco_wait_queue_create(value, description.engineText)
    }

    deinit {
        cco_wait_queue_free(raw)
    }

    /// The value now.
    @inlinable
    public var value: Int { add(0) }

    /// Adds to the value, wrapping around, and returns the sum. It wakes nobody.
    @inlinable @discardableResult
    public func add(_ amount: Int) -> Int {
        withExtendedLifetime(self) { cco_wait_queue_add(raw, amount) }
    }

    /// Sets the value if it is `expected`, and returns the one that it found. It wakes nobody.
    @inlinable @discardableResult
    public func replace(_ expected: Int, with desired: Int) -> Int {
        withExtendedLifetime(self) { cco_wait_queue_replace(raw, expected, desired) }
    }

    /// If the value is `expected`, suspends the calling coroutine until it is woken, and returns true. Otherwise it
    /// returns false at once. If it is cancelled, it has used up no wake.
    @inlinable @discardableResult
    public func wait(ifEqual expected: Int) throws -> Bool {
        try cco_checkpoint().check()
        var expectation: cco_expectation = cco_expectation(value: expected, was_woken: false)
        try withExtendedLifetime(self) { cco_wait_queue_wait(raw, &expectation) }.check()
        return expectation.was_woken
    }

    /// Suspends the calling coroutine until it has replaced `expected` with `desired` or is woken, and runs `body` as the
    /// queue's owner. It then wakes as ``wakeOne(setting:otherwise:)`` does, with `desired` and `expected`.
    ///
    /// Knowing the owner lets a dump name a cycle of waits, and this call throw ``CoError/deadlock`` if the owner is certain
    /// to wait for the caller. If the wait is cancelled, `body` does not run.
    @inlinable
    public func withOwnership<T>(replacing expected: Int, with desired: Int, _ body: () throws -> T) throws -> T {
        try cco_wait_queue_acquire(raw, expected, desired).check()
        defer { withExtendedLifetime(self) { cco_wait_queue_release(raw, desired, expected) } }
        return try body()
    }

    /// A case that is ready when ``wait(ifEqual:)`` would return, and gives `then` what that would.
    /// Unless it is chosen it uses up no wake.
    public func onWake<R>(ifEqual expected: Int, _ then: @escaping (Bool) throws -> R) -> SelectCase<R> {
        let expectation: cco_expectation = cco_expectation(value: expected, was_woken: false)
        let bracket: SelectCase<R>.Bracket = SelectCase<R>.Bracket(
            begin: { $0.initializeMemory(as: cco_expectation.self, to: expectation) }, end: { _, _ in })
        let size: Int = MemoryLayout<cco_expectation>.stride
        return SelectCase(cco_case(CCO_CASE_WAKE, raw), slotSize: size, bracket: bracket) { slot, _ in
            withExtendedLifetime(self) {}
            return try then(slot.load(as: cco_expectation.self).was_woken)
        }
    }

    /// Wakes the longest waiter, and returns whether there was one.
    @discardableResult
    public func wakeOne() -> Bool {
        withExtendedLifetime(self) { cco_wait_queue_wake(raw, 1) == 1 }
    }

    /// Wakes the longest waiter and sets the value, in one step: to `ifWoken`, or to `otherwise` if nobody waits.
    /// That is how a lock passes to the next in line without a newcomer slipping in.
    @inlinable @discardableResult
    public func wakeOne(setting ifWoken: Int, otherwise: Int) -> Bool {
        withExtendedLifetime(self) { cco_wait_queue_hand_over(raw, ifWoken, otherwise) }
    }

    /// Wakes every waiter, and returns how many there were.
    @discardableResult
    public func wakeAll() -> Int {
        withExtendedLifetime(self) { cco_wait_queue_wake(raw, .max) }
    }
}
