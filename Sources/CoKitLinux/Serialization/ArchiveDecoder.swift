import Foundation

/// Decodes a keyed archive in place of `NSKeyedUnarchiver`, which traps on a wrong class or a corrupt collection.
///
/// The first failure is kept. After it every object decodes as nil, and the whole decoding throws.
final class ArchiveDecoder: NSCoder {
    private let archive: KeyedArchive
    /// The fields of the object being decoded, and how many of its unkeyed ones have been read.
    private var current: (record: KeyedArchive.Record, unkeyedCount: Int)
    /// Nil without secure coding.
    private var allowed: [AnyClass]?
    private var decoded: [Int: AnyObject] = [:]
    /// By the number of the class's description.
    private var classes: [Int?: (found: AnyClass, kind: any NSCoding.Type)] = [:]
    private var budget: ArchiveBudget
    private var failure: (any Error)?

    private init(_ data: Data, allowed: [AnyClass]?) throws {
        archive = try KeyedArchive(data)
        budget = ArchiveBudget(byteCount: data.count)
        self.allowed = allowed
        current = (archive.top, 0)
    }

    static func root(of data: Data, allowing classes: [AnyClass]?) throws -> Any? {
        let decoder: ArchiveDecoder = try ArchiveDecoder(data, allowed: classes)
        let root: Any? = decoder.decodeObject(of: classes, forKey: NSKeyedArchiveRootObjectKey)
        if let failure: any Error = decoder.failure { throw failure }
        return root
    }

    // MARK: What `init(coder:)` may ask

    override var allowsKeyedCoding: Bool { true }
    override var requiresSecureCoding: Bool { allowed != nil }
    override var allowedClasses: [AnyClass]? { allowed }
    override var decodingFailurePolicy: NSCoder.DecodingFailurePolicy { .setErrorAndReturn }
    override var error: (any Error)? { failure }

    override func failWithError(_ error: any Error) { failure = failure ?? error }
    override func containsValue(forKey key: String) -> Bool { field(key) != nil }
    override func decodeBool(forKey key: String) -> Bool { number(key, Bool.init(exactly:)) ?? false }
    override func decodeInt32(forKey key: String) -> Int32 { number(key, Int32.init(exactly:)) ?? 0 }
    override func decodeInt64(forKey key: String) -> Int64 { number(key, Int64.init(exactly:)) ?? 0 }
    override func decodeInteger(forKey key: String) -> Int { number(key, Int.init(exactly:)) ?? 0 }
    override func decodeFloat(forKey key: String) -> Float { number(key, \.floatValue) ?? 0 }
    override func decodeDouble(forKey key: String) -> Double { number(key, \.doubleValue) ?? 0 }
    override func decodeObject(forKey key: String) -> Any? { recordingFailure { try field(key).flatMap(object) } }
    override func decodeObject() -> Any? { recordingFailure { try nextUnkeyedField().flatMap(object) } }
    override func decodeData() -> Data? { nextUnkeyedField() as? Data }
    override func decodePropertyList() -> Any? { decodeObject() }

    override func decodePropertyList(forKey key: String) -> Any? {
        let classes: [AnyClass] = [
            NSArray.self, NSDictionary.self, NSDate.self, NSString.self, NSNumber.self, NSData.self,
        ]
        return decodeObject(of: classes, forKey: key)
    }

    override func decodeObject<Object: NSObject & NSCoding>(of expected: Object.Type, forKey key: String) -> Object? {
        decodeObject(of: [expected], forKey: key) as? Object
    }

    override func decodeObject(of classes: [AnyClass]?, forKey key: String) -> Any? {
        guard let outer: [AnyClass] = allowed, let classes: [AnyClass] = classes else {
            return decodeObject(forKey: key)
        }
        allowed = classes
        defer { allowed = outer }
        return recordingFailure {
            guard let value: AnyObject = try field(key).flatMap(object) else { return nil }
            // A string, a number or data is welcome inside any collection, but not in place of what was asked for.
            try checkAllowed(type(of: value))
            return value
        }
    }

    override func withDecodedUnsafeBytes<Value>(
        forKey key: String, body: (UnsafeRawBufferPointer?) throws -> Value
    ) rethrows -> Value {
        guard let data: Data = field(key) as? Data else { return try body(nil) }
        return try data.withUnsafeBytes(body)
    }

    override func withDecodedUnsafeBufferPointer<Value>(
        forKey key: String, body: (UnsafeBufferPointer<UInt8>?) throws -> Value
    ) rethrows -> Value {
        try withDecodedUnsafeBytes(forKey: key) { try body($0?.assumingMemoryBound(to: UInt8.self)) }
    }

    override func decodeValue(ofObjCType type: UnsafePointer<Int8>, at address: UnsafeMutableRawPointer) {
        failWithError(CocoaError(.featureUnsupported, reason: "Values cannot be decoded by Objective-C type"))
    }

    // MARK: Fields

    /// The archiver doubles a leading dollar sign, to keep a class's keys apart from its own.
    private func field(_ key: String) -> Any? {
        current.record[key.hasPrefix("$") ? "$" + key : key]
    }

    private func nextUnkeyedField() -> Any? {
        defer { current.unkeyedCount += 1 }
        return current.record["$\(current.unkeyedCount)"]
    }

    private func number<Number>(_ key: String, _ convert: (NSNumber) -> Number?) -> Number? {
        guard let value: Any = field(key) else { return nil }
        if let number: Number = (value as? NSNumber).flatMap(convert) { return number }
        failWithError(KeyedArchive.corrupt("The value for the key '\(key)' is not a valid \(Number.self)"))
        return nil
    }

    private func recordingFailure(_ decode: () throws -> AnyObject?) -> Any? {
        do {
            return failure == nil ? try decode() : nil
        } catch {
            failWithError(error)
            return nil
        }
    }

    // MARK: Objects

    private func object(at reference: Any) throws -> AnyObject? {
        guard let number: Int = KeyedArchive.reference(reference) else {
            throw KeyedArchive.corrupt("The archive has a plain value where an object belongs")
        }
        let stored: Any = try archive.object(number)
        guard let record: KeyedArchive.Record = exactly(stored) else { return try leaf(stored, number) }
        let kind: any NSCoding.Type = try codingClass(at: record["$class"].flatMap(KeyedArchive.reference))
        if let known: AnyObject = decoded[number] { return known }

        try budget.spend(copying: bytesCopied(by: kind, from: record))
        let outer: (KeyedArchive.Record, Int) = exchange(&current, with: (record, 0))
        defer { current = outer }
        guard let object: AnyObject = try builtIn(kind) ?? kind.init(coder: self) as AnyObject? else {
            throw failure ?? KeyedArchive.corrupt("\(kind) refused its archived fields")
        }
        decoded[number] = object
        return object
    }

    /// A string, a number or data, which is made once however often it is named.
    private func leaf(_ stored: Any, _ number: Int) throws -> AnyObject? {
        if let known: AnyObject = decoded[number] { return known }
        if exactly(stored) == KeyedArchive.null { return nil }
        let size: Int? = KeyedArchive.byteCount(of: stored)
        guard size != nil || stored is NSNumber else {
            throw KeyedArchive.corrupt("Object \(number) of the archive is malformed")
        }
        let object: AnyObject = stored as AnyObject
        decoded[number] = object
        return budget.weigh(object, bytes: size ?? 0)
    }

    /// These classes parse or copy the text and data that they name, so sharing it saves nothing.
    private func bytesCopied(by kind: any NSCoding.Type, from record: KeyedArchive.Record) throws -> Int {
        guard kind is NSURL.Type || kind is NSLocale.Type || kind is NSTimeZone.Type else { return 0 }
        return try record.values.compactMap(KeyedArchive.reference).map(archive.object).compactMap(
            KeyedArchive.byteCount
        )
        .reduce(0, +)
    }

    private func codingClass(at number: Int?) throws -> any NSCoding.Type {
        let (found, kind): (AnyClass, any NSCoding.Type) =
            try classes[number] ?? lookUpClass(archive.className(at: number))
        classes[number] = (found, kind)
        if !(found is NSString.Type || found is NSData.Type) { try checkAllowed(found) }
        return kind
    }

    private func lookUpClass(_ name: String) throws -> (found: AnyClass, kind: any NSCoding.Type) {
        let isPlainName: Bool = name.allSatisfy { $0.isLetter || $0.isNumber || $0 == "_" || $0 == "." }
        guard
            let found: AnyClass = NSKeyedUnarchiver.class(forClassName: name)
                ?? (isPlainName ? NSClassFromString(name) : nil),
            KeyedArchive.supports(found),
            let kind: any NSCoding.Type = ((found as? NSObject.Type)?.classForKeyedUnarchiver() ?? found)
                as? any NSCoding.Type
        else { throw KeyedArchive.corrupt("The archived class \(name.debugDescription) is unknown or not supported") }
        guard allowed == nil || (kind as? any NSSecureCoding.Type)?.supportsSecureCoding == true else {
            throw KeyedArchive.corrupt("\(kind) does not support secure coding")
        }
        return (found, kind)
    }

    private func checkAllowed(_ kind: AnyClass) throws {
        guard let allowed: [AnyClass] = allowed else { return }
        let lineage: some Sequence<AnyClass> = sequence(first: kind, next: _getSuperclass)
        guard !lineage.contains(where: { (ancestor: AnyClass) in allowed.contains { $0 == ancestor } }) else { return }
        throw KeyedArchive.corrupt("The archive holds a \(kind) where only \(allowed) is allowed")
    }

    /// Builds Foundation's collections, strings and data, whose own `init(coder:)` trusts the archive. Nil for any other class.
    private func builtIn(_ kind: any NSCoding.Type) throws -> AnyObject? {
        switch kind {
        case is NSArray.Type:
            let members: [AnyObject] = try elements("NS.objects")
            return try budget.collection(holding: members) { NSMutableArray(array: members) }
        case is NSSet.Type:
            let members: [AnyObject] = try elements("NS.objects")
            return try budget.collection(hashing: members) { NSMutableSet(array: members) }
        case is NSOrderedSet.Type:
            let references: [Any] = Array(
                (0...).lazy.map { self.field("NS.object.\($0)") }.prefix { $0 != nil }.compactMap { $0 })
            let members: [AnyObject] = try references.map(element)
            return try budget.collection(hashing: members) { NSMutableOrderedSet(array: members) }
        case is NSDictionary.Type:
            let keys: [NSObject] = try elements("NS.keys").compactMap { $0 as? NSObject }
            let values: [AnyObject] = try elements("NS.objects")
            guard keys.count == values.count else {
                throw KeyedArchive.corrupt("A dictionary's keys and values do not match")
            }
            return try budget.collection(hashing: keys, holding: values) {
                let dictionary: NSMutableDictionary = NSMutableDictionary()
                for (key, value): (NSObject, AnyObject) in zip(keys, values) { dictionary[key] = value }
                return dictionary
            }
        case is NSString.Type:
            let text: String = try required("NS.string")
            return budget.weigh(NSMutableString(string: text), bytes: text.utf8.count)
        case is NSData.Type:
            let data: Data = try required("NS.data")
            return budget.weigh(NSMutableData(data: data), bytes: data.count)
        default:
            return nil
        }
    }

    private func required<Value>(_ key: String) throws -> Value {
        guard let value: Value = exactly(field(key)) else {
            throw KeyedArchive.corrupt("An object has no valid \(key)")
        }
        return value
    }

    private func elements(_ key: String) throws -> [AnyObject] {
        try (required(key) as [Any]).map(element)
    }

    private func element(at reference: Any) throws -> AnyObject {
        guard let element: AnyObject = try object(at: reference) else {
            throw KeyedArchive.corrupt("A collection holds a nil")
        }
        return element
    }
}
