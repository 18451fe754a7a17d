import CCoCore

/// Lends uninitialised room for one value on the caller's stack.
@inlinable @inline(__always)
func withSlot<Value, Result>(
    for type: Value.Type, _ body: (UnsafeMutablePointer<Value>) throws -> Result
) rethrows -> Result {
    try withUnsafeTemporaryAllocation(of: Value.self, capacity: 1) { try body($0.baseAddress.unsafelyUnwrapped) }
}

@inlinable @inline(__always)
func withFrame<Result>(_ body: (UnsafeMutablePointer<cco_frame>) throws -> Result) rethrows -> Result {
    try withSlot(for: cco_frame.self, body)
}

/// Vouches for a value that the engine has handed from one owner to the next, which the compiler cannot see.
@inlinable @inline(__always)
package func handedOver<Value>(_ value: consuming Value) -> sending Value {
    nonisolated(unsafe) let moved: Value = value
    return moved
}

/// Where an object keeps its first stored property: after its class and its reference counts.
@inlinable @inline(__always)
func addressOfFirstProperty(of object: AnyObject) -> UnsafeMutableRawPointer {
    Unmanaged.passUnretained(object).toOpaque() + 2 * MemoryLayout<Int>.size
}
