import CCoCore
import Foundation

/// Runs `work`, which parses `json`.
@inlinable @inline(__always)
func parse<Value>(_ json: Data, _ work: @escaping () throws -> Value) -> Promise<Value> {
    isParsedAtOnce(json) ? Promise(settledBy: { try handingOnOutside(work) }) : offload(work)
}

/// A small document takes less time than handing it over, unless it might nest too deeply for the caller's stack.
/// `offload` is left to refuse while an error is pending.
@usableFromInline
func isParsedAtOnce(_ json: Data) -> Bool {
    let (mostBytes, mostBrackets): (Int, Int) = (1024, 16)
    guard cco_simulated_time() < 0, cco_pending_status().succeeded else { return false }
    return json.withUnsafeBytes { (bytes: UnsafeRawBufferPointer) in
        // The two kinds of bracket differ in one bit.
        bytes.count <= mostBytes && bytes.reduce(0) { $0 &+ ($1 | 0x20 == UInt8(ascii: "{") ? 1 : 0) } <= mostBrackets
    }
}

extension JSONSerialization {
    /// Parses JSON into arrays, dictionaries, strings, numbers and nulls.
    ///
    /// Call it from anywhere. Cancelling drops a call that has not begun, and waits for one that has.
    public static func co_jsonObject(with data: Data, options: ReadingOptions = []) -> Promise<Any> {
        parse(data) { try jsonObject(with: data, options: options) }
    }

    /// Writes a value as JSON. Rejects one that JSON cannot hold, one nested more than 512 levels deep, and a lone
    /// string, number or null without `.fragmentsAllowed`. Leave mutable objects in it alone until the promise settles.
    ///
    /// Call it from anywhere. Cancelling drops a call that has not begun, and waits for one that has.
    public static func co_data(withJSONObject value: Any, options: WritingOptions = []) -> Promise<Data> {
        offload { try checkedData(from: value, options: options) }
    }

    private static func checkedData(from value: Any, options: WritingOptions) throws -> Data {
        // The code under which Foundation reports its own failures to write JSON.
        let code: CocoaError.Code = .propertyListReadCorrupt
        try Nesting.check(value, orThrow: code) { (leaf: Any, _) in
            // Foundation refuses other NaNs, but writes this one out.
            let isDecimal: Bool = type(of: leaf) == Decimal.self || type(of: leaf) is NSDecimalNumber.Type
            if isDecimal && (leaf as? Decimal)?.isNaN == true {
                throw CocoaError(code, reason: "JSON cannot hold a NaN")
            }
        }
        // Foundation traps on a fragment that was not allowed.
        let json: Data = try data(withJSONObject: value, options: options.union(.fragmentsAllowed))
        guard options.contains(.fragmentsAllowed) || json.first == UInt8(ascii: "[") || json.first == UInt8(ascii: "{")
        else {
            throw CocoaError(
                code,
                reason: "A top-level \(type(of: value)) needs .fragmentsAllowed: it is not an array or a dictionary")
        }
        return json
    }
}

extension JSONDecoder {
    /// Decodes a value from JSON. Leave the decoder's settings alone until the promise settles.
    ///
    /// Call it from anywhere. Cancelling drops a call that has not begun, and waits for one that has.
    @inlinable
    public func co_decode<Value: Decodable>(_ type: Value.Type, from data: Data) -> Promise<Value> {
        parse(data) { try self.decode(type, from: data) }
    }
}

extension JSONEncoder {
    /// Encodes a value as JSON. Leave the encoder's settings, and mutable objects in the value, alone until the
    /// promise settles.
    ///
    /// Call it from anywhere. Cancelling drops a call that has not begun, and waits for one that has.
    @inlinable
    public func co_encode<Value: Encodable>(_ value: Value) -> Promise<Data> {
        offload { try self.encode(value) }
    }
}
