import CCoCore

/// Carries a closure through C, which calls it exactly once.
final class Callback<Argument> {
    private let action: (Argument) -> Void

    private init(_ action: @escaping (Argument) -> Void) {
        self.action = action
    }

    /// Released by `call`.
    static func retained(_ action: @escaping (Argument) -> Void) -> UnsafeMutableRawPointer {
        Unmanaged.passRetained(Callback(action)).toOpaque()
    }

    static func call(_ context: UnsafeMutableRawPointer, _ argument: Argument) {
        Unmanaged<Callback>.fromOpaque(context).takeRetainedValue().action(argument)
    }
}

/// Runs `action` as if outside any coroutine. Deep inside a chain of callbacks it is put off until the stack unwinds.
package func callOutside(_ action: @escaping () -> Void) {
    cco_call_outside({ Callback<Void>.call($0, ()) }, Callback<Void>.retained(action))
}

/// Runs `body` now, as if outside any coroutine.
@inlinable @inline(__always)
package func outsideCoroutine<T>(_ body: () throws -> T) rethrows -> T {
    try withFrame { frame in
        cco_mask_enter(frame)
        defer { cco_mask_leave(frame) }
        return try body()
    }
}
