import CCoCore

/// A number and a queue of waiters, in the manner of a futex, from which to build locks and signals of your own.
///
/// A waiter says which value it last saw, and waits only if that is still the value. So whoever changes the value and
/// then wakes cannot be missed. Waiters are woken first in, first out. Any code may use all but the two waits, and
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
    ///
    /// It throws ``CoError/deadlock`` if the queue's owner (see ``asOwner(_:)``) is certain to wait for the caller.
    @inlinable @discardableResult
    public func wait(ifEqual expected: Int) throws -> Bool {
        try cco_checkpoint().check()
        var expectation: cco_expectation = cco_expectation(value: expected, was_woken: false)
        try withExtendedLifetime(self) { cco_wait_queue_wait(raw, &expectation) }.check()
        return expectation.was_woken
    }

    /// Runs `body` as the code that this queue's waiters are waiting for, as the holder of a lock is.
    ///
    /// That lets a wait which could never end be refused, and a dump name a cycle. While there is an owner, a second call
    /// only runs its body.
    @inlinable
    public func asOwner<T>(_ body: () throws -> T) rethrows -> T {
        let isOwner: Bool = cco_wait_queue_own(raw)
        defer { if isOwner { withExtendedLifetime(self) { cco_wait_queue_disown(raw) } } }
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
