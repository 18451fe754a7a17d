import Foundation

/// A coder that writes nothing. A dry run with it finds what `NSKeyedArchiver` would trap on.
///
/// The archiver cannot be subclassed, and it hashes and bridges each value before it tells its delegate.
final class ArchiveScreen: NSCoder {
    private let isSecure: Bool
    private var depth: Int = 0
    /// Holds the objects too, so that no address is used twice.
    private var seen: [ObjectIdentifier: AnyObject] = [:]
    private var acceptedClasses: Set<ObjectIdentifier> = []
    private var valueCount: Int = 0
    private var dataSize: Int = 0
    /// Whether the archive might break a limit of the reader's. Only a large, deep or shared graph can.
    private var needsReadingBack: Bool = false
    private var failure: (any Error)?

    private init(isSecure: Bool) {
        self.isSecure = isSecure
    }

    static func archive(_ root: Any, requiringSecureCoding: Bool) throws -> Data {
        let screen: ArchiveScreen = ArchiveScreen(isSecure: requiringSecureCoding)
        screen.encode(root)
        if let failure: any Error = screen.failure { throw failure }
        let data: Data = try NSKeyedArchiver.archivedData(
            withRootObject: root, requiringSecureCoding: requiringSecureCoding)
        // The archiver writes a cycle without complaint, but it could never be read.
        if screen.needsReadingBack { _ = try KeyedArchive(data) }
        return data
    }

    // MARK: What `encode(with:)` may ask

    override var allowsKeyedCoding: Bool { true }
    override var requiresSecureCoding: Bool { isSecure }
    override var error: (any Error)? { failure }

    override func failWithError(_ error: any Error) { failure = failure ?? error }
    override func encode(_ object: Any?, forKey key: String) { encode(object) }
    override func encodeConditionalObject(_ object: Any?) { encode(object) }
    override func encodeConditionalObject(_ object: Any?, forKey key: String) { encode(object) }
    override func encodePropertyList(_ propertyList: Any) { encode(propertyList) }
    override func encode(_ value: Bool, forKey key: String) {}
    override func encode(_ value: Int32, forKey key: String) {}
    override func encode(_ value: Int64, forKey key: String) {}
    override func encode(_ value: Int, forKey key: String) {}
    override func encode(_ value: Float, forKey key: String) {}
    override func encode(_ value: Double, forKey key: String) {}
    override func encode(_ data: Data) {}
    override func encodeBytes(_ bytes: UnsafePointer<UInt8>?, length: Int, forKey key: String) {}

    override func encodeValue(ofObjCType type: UnsafePointer<Int8>, at address: UnsafeRawPointer) {
        failWithError(CocoaError(.featureUnsupported, reason: "Values cannot be archived by Objective-C type"))
    }

    override func encode(_ object: Any?) {
        guard let value: Any = object, failure == nil else { return }
        do {
            try Nesting.check(value, orThrow: .coderInvalidValue, depth: depth, visit: screen)
        } catch {
            failWithError(error)
        }
    }

    // MARK: Checks

    private func screen(_ value: Any, at level: Int) throws {
        let kind: Any.Type = type(of: value)
        valueCount += 1
        // An archive may nest each level in two objects, and a value may bring a few more with it.
        if level > Nesting.maximumDepth / 4 || valueCount > 1 << 16 { needsReadingBack = true }
        let isPlain: Bool =
            kind == Int.self || kind == Double.self || kind == Bool.self || kind is any NativeCollection.Type
        if isPlain || exactly(value, String.self).map({ $0 != KeyedArchive.null }) == true { return }
        let object: AnyObject = value as AnyObject
        if let reason: String = objection(to: object) {
            throw CocoaError(.coderInvalidValue, reason: "\(kind) cannot be archived: \(reason)")
        }
        dataSize += (object as? NSData)?.length ?? 0
        if dataSize > 32 << 20 { needsReadingBack = true }
        guard kind is AnyClass, !KeyedArchive.isFoundations(type(of: object)) else { return }
        guard seen.updateValue(object, forKey: ObjectIdentifier(object)) == nil else { return needsReadingBack = true }
        guard level < Nesting.maximumDepth else { throw Nesting.tooDeep(.coderInvalidValue) }
        let outer: Int = exchange(&depth, with: level + 1)
        defer { depth = outer }
        (object as? any NSCoding)?.encode(with: self)
    }

    private func objection(to object: AnyObject) -> String? {
        let kind: AnyClass = type(of: object)
        if kind is NSString.Type {
            return object as? String == KeyedArchive.null ? "'\(KeyedArchive.null)' would be read back as nil" : nil
        }
        if acceptedClasses.contains(ObjectIdentifier(kind)) { return nil }
        if kind is NSDecimalNumber.Type { return "decimals are not supported" }
        if kind is NSData.Type || kind is NSNumber.Type { return nil }
        guard kind is any NSCoding.Type else { return "it does not conform to NSCoding" }
        let archived: AnyClass = (object as? NSObject)?.classForKeyedArchiver ?? kind
        guard KeyedArchive.supports(archived) else {
            return "this Foundation class is not supported"
        }
        if isSecure && (kind as? any NSSecureCoding.Type)?.supportsSecureCoding != true {
            return "it does not support secure coding"
        }
        // The archive names each superclass too, and only a plain `Module.Class` has a name.
        let lineage: some Sequence<AnyClass> = sequence(first: archived, next: _getSuperclass)
        let isNamed: Bool = lineage.allSatisfy { String(reflecting: $0).split(separator: ".").count == 2 }
        if isNamed { acceptedClasses.insert(ObjectIdentifier(kind)) }
        return isNamed ? nil : "a nested, private or generic class has no name in an archive"
    }
}
