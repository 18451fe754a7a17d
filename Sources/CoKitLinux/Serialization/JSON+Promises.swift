import CCoCore
import Foundation

/// Runs `work`, which parses `json`. A small document takes less time than handing it over, so it is parsed at once,
/// unless it might nest too deeply for the caller's stack.
private func parse<Value>(_ json: Data, _ work: @escaping () throws -> Value) -> Promise<Value> {
    let (mostBytes, mostBrackets): (Int, Int) = (1024, 16)
    let isSmall: Bool = json.withUnsafeBytes { (bytes: UnsafeRawBufferPointer) in
        bytes.count <= mostBytes && bytes.count { $0 == UInt8(ascii: "[") || $0 == UInt8(ascii: "{") } <= mostBrackets
    }
    guard isSmall, cco_simulated_time() < 0 else { return offload(work) }
    return .refusalForPendingError() ?? Promise(settledBy: { try handingOnOutside(work) })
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
    public func co_decode<Value: Decodable>(_ type: Value.Type, from data: Data) -> Promise<Value> {
        parse(data) { try self.decode(type, from: data) }
    }
}

extension JSONEncoder {
    /// Encodes a value as JSON. Leave the encoder's settings, and mutable objects in the value, alone until the
    /// promise settles.
    ///
    /// Call it from anywhere. Cancelling drops a call that has not begun, and waits for one that has.
    public func co_encode<Value: Encodable>(_ value: Value) -> Promise<Data> {
        offload { try self.encode(value) }
    }
}
