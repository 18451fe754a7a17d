import Foundation

extension PropertyListSerialization {
    /// Parses a property list in any of its formats. `format` can only be nil, as there is nowhere to report it to.
    ///
    /// Call it from anywhere. Cancelling drops a call that has not begun, and waits for one that has.
    public static func co_propertyList(
        from data: Data, options: ReadOptions = [], format: Never? = nil
    ) -> Promise<Any> {
        offload { try checkedPropertyList(from: data, options: options) }
    }

    /// Writes a value as an XML or binary property list. Rejects one that the format cannot hold or that is nested
    /// more than 512 levels deep. Leave mutable objects in it alone until the promise settles.
    ///
    /// Call it from anywhere. Cancelling drops a call that has not begun, and waits for one that has.
    public static func co_data(
        fromPropertyList value: Any, format: PropertyListFormat, options: WriteOptions = 0
    ) -> Promise<Data> {
        offload { try checkedData(from: value, format: format, options: options) }
    }

    static func checkedPropertyList(from data: Data, options: ReadOptions = []) throws -> Any {
        try BinaryPropertyList.checkReferences(in: data)
        return try propertyList(from: data, options: options, format: nil)
    }

    static func checkedData(from value: Any, format: PropertyListFormat, options: WriteOptions = 0) throws -> Data {
        guard format != .openStep else {
            throw CocoaError(.propertyListWriteStream, reason: "The OpenStep format can be read but not written")
        }
        try Nesting.check(value, orThrow: .propertyListWriteStream) { (leaf: Any, _) in
            // Foundation would write a date that it cannot read back.
            guard type(of: leaf) == Date.self || type(of: leaf) is NSDate.Type, let date: Date = leaf as? Date,
                !date.isStorable
            else { return }
            throw CocoaError(.propertyListWriteStream, reason: "A date is not within the years 1 to 9999")
        }
        return try data(fromPropertyList: value, format: format, options: options)
    }
}

extension PropertyListDecoder {
    /// Decodes a value from a property list. Leave the decoder's settings alone until the promise settles.
    ///
    /// Call it from anywhere. Cancelling drops a call that has not begun, and waits for one that has.
    public func co_decode<Value: Decodable>(_ type: Value.Type, from data: Data) -> Promise<Value> {
        offload {
            do {
                // The decoder's own scanners have no limit on depth. This parser has one, but takes as long again.
                if try !BinaryPropertyList.checkReferences(in: data), !data.withUnsafeBytes(Nesting.isShallowXML) {
                    _ = try PropertyListSerialization.propertyList(from: data, format: nil)
                }
            } catch {
                throw DecodingError.dataCorrupted(
                    DecodingError.Context(
                        codingPath: [], debugDescription: "The data is not a valid property list",
                        underlyingError: error))
            }
            return try self.decode(type, from: data)
        }
    }
}

extension PropertyListEncoder {
    /// Encodes a value as a property list. Leave the encoder's settings, and mutable objects in the value, alone until
    /// the promise settles.
    ///
    /// Call it from anywhere. Cancelling drops a call that has not begun, and waits for one that has.
    public func co_encode<Value: Encodable>(_ value: Value) -> Promise<Data> {
        offload { try self.encode(value) }
    }
}
