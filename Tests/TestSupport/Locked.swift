import Foundation

/// A value that threads, tasks and coroutines can share. Never suspend inside `withLock`.
package final class Locked<Value>: @unchecked Sendable {  // `lock` guards `stored`.
    // Not `Synchronization.Mutex`: the thread sanitizer misreports one that is contended.
    private let lock: NSLock = NSLock()
    private var stored: Value

    package init(_ value: Value) {
        stored = value
    }

    /// A copy of the value. To change the value, use `withLock` or `set`.
    package var value: Value { withLock { $0 } }

    package func set(_ value: Value) {
        // Returning the old value releases it after the unlock, so its `deinit` may use this box.
        _ = withLock { (stored: inout Value) -> Value in exchange(&stored, with: value) }
    }

    @discardableResult
    package func withLock<Result>(_ body: (inout Value) throws -> Result) rethrows -> Result {
        lock.lock()
        defer { lock.unlock() }
        return try body(&stored)
    }
}

extension Locked where Value: RangeReplaceableCollection {
    package func append(_ element: Value.Element) {
        withLock { $0.append(element) }
    }
}

extension Locked where Value == Int {
    /// Returns the new total.
    @discardableResult
    package func add(_ amount: Int) -> Int {
        withLock { (total: inout Int) -> Int in
            total += amount
            return total
        }
    }
}
