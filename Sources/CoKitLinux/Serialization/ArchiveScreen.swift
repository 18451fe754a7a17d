import Foundation

/// Sees each object before `NSKeyedArchiver` does, and swaps any that it would trap on for a harmless null.
final class ArchiveScreen: NSObject, NSKeyedArchiverDelegate {
    private var failure: (any Error)?
    /// The objects being encoded, outermost first.
    private var unfinished: [AnyObject] = []

    static func archive(_ root: Any, requiringSecureCoding: Bool) throws -> Data {
        // The archiver hashes and bridges the root before it asks the delegate.
        try Nesting.check(root, orThrow: .coderInvalidValue)
        let screen: ArchiveScreen = ArchiveScreen()
        let archiver: NSKeyedArchiver = NSKeyedArchiver(requiringSecureCoding: requiringSecureCoding)
        archiver.delegate = screen
        archiver.encode(root, forKey: NSKeyedArchiveRootObjectKey)
        archiver.finishEncoding()
        if let failure: any Error = screen.failure ?? archiver.error { throw failure }
        let data: Data = archiver.encodedData
        // The archiver writes a cycle without complaint, but it could never be read.
        _ = try KeyedArchive(data)
        return data
    }

    func archiver(_ archiver: NSKeyedArchiver, willEncode value: Any) -> Any? {
        guard failure == nil else { return NSNull() }
        do {
            guard unfinished.count <= Nesting.maximumDepth else { throw Nesting.tooDeep(.coderInvalidValue) }
            try Nesting.check(value, orThrow: .coderInvalidValue)
            let object: AnyObject = value as AnyObject
            if let reason: String = Self.objection(to: object, secure: archiver.requiresSecureCoding) {
                throw CocoaError(.coderInvalidValue, reason: "\(type(of: value)) cannot be archived: \(reason)")
            }
            unfinished.append(object)
            return object
        } catch {
            failure = error
            return NSNull()
        }
    }

    /// Also called for an object seen before, which has no `willEncode` to match.
    func archiver(_ archiver: NSKeyedArchiver, didEncode object: Any?) {
        if let object: Any = object, unfinished.last === object as AnyObject { unfinished.removeLast() }
    }

    func archiver(_ archiver: NSKeyedArchiver, willReplace object: Any?, withObject newObject: Any?) {}
    func archiverWillFinish(_ archiver: NSKeyedArchiver) {}
    func archiverDidFinish(_ archiver: NSKeyedArchiver) {}

    private static func objection(to object: AnyObject, secure: Bool) -> String? {
        let kind: AnyClass = type(of: object)
        if kind is NSString.Type {
            return object as? String == KeyedArchive.null ? "'\(KeyedArchive.null)' would be read back as nil" : nil
        }
        if kind is NSData.Type || (kind is NSNumber.Type && !(kind is NSDecimalNumber.Type)) { return nil }
        guard kind is any NSCoding.Type else { return "it does not conform to NSCoding" }
        let archived: AnyClass = (object as? NSObject)?.classForKeyedArchiver ?? kind
        guard KeyedArchive.supports(archived), !(kind is NSDecimalNumber.Type) else {
            return "this Foundation class is not supported"
        }
        if secure && (kind as? any NSSecureCoding.Type)?.supportsSecureCoding != true {
            return "it does not support secure coding"
        }
        // The archive names each superclass too, and only a plain `Module.Class` has a name.
        let lineage: some Sequence<AnyClass> = sequence(first: archived, next: _getSuperclass)
        let isNamed: Bool = lineage.allSatisfy { String(reflecting: $0).split(separator: ".").count == 2 }
        return isNamed ? nil : "a nested, private or generic class has no name in an archive"
    }
}
