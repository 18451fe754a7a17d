import CCoCore

/// A non-blocking descriptor that the engine owns. A wait on it costs no system call, and closing it wakes its waiters.
/// Sendable because the engine does the locking.
package final class PolledDescriptor: @unchecked Sendable {
    package enum Direction {
        case read
        case write

        fileprivate var raw: cco_direction { self == .read ? CCO_READ : CCO_WRITE }
    }

    private let owned: cco_owned
    private let number: Int32

    package init(owning descriptor: Int32) {
        owned = cco_owned_adopt(descriptor)
        number = descriptor
    }

    deinit {
        close()
    }

    /// Calls `attempt` until it returns a value, waiting for an edge after each nil, which stands for EAGAIN.
    /// It checks for cancellation first, and throws `CoError.closed` once the descriptor is closed.
    ///
    /// A value that `isShort` shows the descriptor drained, so the next call waits first and saves an attempt.
    package func perform<T>(
        _ direction: Direction, isShort: (T) -> Bool, _ attempt: (Int32) throws -> T?
    ) throws -> T {
        var edge: UInt64 = 0
        while true {
            try cco_owned_attempt(owned, direction.raw, &edge).check()
            defer { cco_owned_end(owned) }
            guard let result = try attempt(number) else { continue }
            if isShort(result) { cco_owned_mark_drained(owned, direction.raw, edge) }
            return result
        }
    }

    package func perform<T>(_ direction: Direction, _ attempt: (Int32) throws -> T?) throws -> T {
        try perform(direction, isShort: { _ in false }, attempt)
    }

    /// Keeps the number open during `body`, which must not suspend.
    package func withDescriptor<T>(_ body: (Int32) throws -> T) throws -> T {
        try cco_owned_use(owned).check()
        defer { cco_owned_end(owned) }
        return try body(number)
    }

    /// From any thread. The number is closed once no call is using it.
    package func close() {
        cco_owned_close(owned)
    }
}
