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
    var flattened: [(any Sendable)?] = values
    for index in values.indices {
        if let value = values[index], isNil(value) { flattened[index] = nil }
    }
    return CoTuple(values: flattened)
}

/// Unpacks a tuple into the types that the caller declares. Any code may call it.
///
/// Extra values are ignored, and missing ones are nil. Numbers are not converted: a value of the wrong type throws
/// ``CoError/typeMismatch``, naming its index and both types.
@inlinable
public func co_unpack<each T>(_ tuple: CoTuple) throws -> (repeat (each T)?) {
    var index: Int = 0
    return (repeat try tuple.value(advancing: &index, as: (each T).self))
}

extension CoTuple {
    @inlinable
    func value<Wanted>(advancing index: inout Int, as wanted: Wanted.Type) throws -> Wanted? {
        defer { index += 1 }
        guard let value = self[index] else { return nil }
        guard let typed = value as? Wanted else {
            throw CoError.typeMismatch.because("the value at index \(index) is \(type(of: value)), not \(wanted)")
        }
        return typed
    }
}

private protocol Nullable {
    var holdsNil: Bool { get }
}

extension Optional: Nullable {
    fileprivate var holdsNil: Bool { map { isNil($0) } ?? true }
}

/// Through any number of wrappings. Asking a type whether it is optional is far quicker than a cast that fails.
private func isNil(_ value: Any) -> Bool {
    _openExistential(type(of: value), do: _isOptional) && (value as? any Nullable)?.holdsNil == true
}
