import CCoCore

/// Hands values to a generator's consumer. Call it like a function, from any depth of that generator's body.
public struct Yield<T> {
    @usableFromInline let serial: UInt64

    @inlinable
    init(serial: UInt64) {
        self.serial = serial
    }

    /// Hands `value` over, and returns when the next is asked for.
    ///
    /// It throws `CancellationError` once the generator is cancelled or released, and ``CoError/misuse`` outside that
    /// generator's body.
    @inlinable
    public func callAsFunction(_ value: T) throws {
        try withUnsafePointer(to: value) { address in
            // A value of no size has no address, and any that is not a status will do.
            let anywhere: UnsafeRawPointer = UnsafeRawPointer(bitPattern: CCO_FIRST_ADDRESS).unsafelyUnwrapped
            return cco_generator_jump_out(serial, MemoryLayout<T>.size == 0 ? anywhere : UnsafeRawPointer(address))
        }.check()
    }
}

/// Hands `value` to the consumer of the generator whose body is calling, and returns when the next is asked for.
///
/// It throws `CancellationError` once the generator is cancelled or released, ``CoError/typeMismatch`` for a value of
/// the wrong type, and ``CoError/misuse`` outside a generator's body.
public func yield<T>(_ value: T) throws {
    try yieldChecked(value)
}

/// Awaits the promise in a generator's body, and yields its value. Cancelling acts as it does on those two.
public func yield<T>(_ promise: Promise<T>) throws {
    try yieldChecked(promise.await())
}

/// In a generator's body, the argument of the `next(with:)` that it is serving. Otherwise nil.
public func co_getYieldParam() -> Any? {
    GeneratorCore.current?.parameter
}

func yieldChecked<T>(_ value: T) throws {
    guard let core = GeneratorCore.current else {
        throw CoError.misuse.because("yield was called outside a generator's body")
    }
    let serial: UInt64 = cco_generator_serial(core.raw)
    if T.self == core.elementType {
        try Yield<T>(serial: serial)(value)
    } else {
        try core.yieldConverted(value, serial)
    }
}
