/// Values of any types, carried together as in coobjc. Any code may use it.
public struct CoTuple: Sendable, RandomAccessCollection {
    fileprivate let values: [(any Sendable)?]

    /// Always 0.
    public var startIndex: Int { 0 }

    /// The number of values, nil ones included.
    public var endIndex: Int { values.count }

    /// The value at `index`, or nil if that is out of range.
    public subscript(index: Int) -> (any Sendable)? {
        values.indices.contains(index) ? values[index] : nil
    }
}

/// Packs values into a tuple. Any code may call it.
public func co_tuple(_ values: (any Sendable)?...) -> CoTuple {
    CoTuple(values: values.map { isNil($0) ? nil : $0 })
}

/// Unpacks a tuple into the types that the caller declares. Any code may call it.
///
/// Extra values are ignored, and missing ones are nil. Numbers are not converted: a value of the wrong type throws
/// ``CoError/typeMismatch``, naming its index and both types.
public func co_unpack<each T>(_ tuple: CoTuple) throws -> (repeat (each T)?) {
    var index: Int = -1
    func next<Wanted>(_ wanted: Wanted.Type) throws -> Wanted? {
        index += 1
        guard let value = tuple[index] else { return nil }
        guard let typed = value as? Wanted else {
            throw CoError.typeMismatch.because("the value at index \(index) is \(type(of: value)), not \(wanted)")
        }
        return typed
    }
    return (repeat try next((each T).self))
}

private protocol Nullable {
    var holdsNil: Bool { get }
}

extension Optional: Nullable {
    fileprivate var holdsNil: Bool { map(isNil) ?? true }
}

/// Through any number of wrappings.
private func isNil<Value>(_ value: Value) -> Bool {
    (value as? any Nullable)?.holdsNil ?? false
}
