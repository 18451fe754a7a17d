import Foundation

/// A parsed keyed archive: a table of objects, in which a record holds its fields and refers to others by number.
struct KeyedArchive {
    typealias Record = [String: Any]

    /// The table entry that stands for nil.
    static let null: String = "$null"

    /// Foundation's classes that can be archived, beside strings, numbers and data. Many of the rest trap.
    private static let supportedClasses: [AnyClass] = [
        NSArray.self, NSMutableArray.self, NSDictionary.self, NSMutableDictionary.self, NSSet.self, NSMutableSet.self,
        NSOrderedSet.self, NSMutableOrderedSet.self, NSString.self, NSMutableString.self, NSData.self,
        NSMutableData.self, NSNull.self, NSDate.self, NSURL.self, NSUUID.self, NSLocale.self, NSTimeZone.self,
    ]

    let top: Record
    private let objects: [Any]

    /// Also refuses cycles and excessive depth, so that a decoder may recurse freely.
    init(_ data: Data) throws {
        let list: Any
        do {
            list = try PropertyListSerialization.checkedPropertyList(from: data)
        } catch {
            throw Self.corrupt("The data is not a keyed archive that can be read: \(error.localizedDescription)")
        }
        guard let archive: Record = list as? Record,
            archive["$archiver"] is String, let top: Record = archive["$top"] as? Record,
            let objects: [Any] = archive["$objects"] as? [Any]
        else { throw Self.corrupt("The data is not a keyed archive") }
        (self.top, self.objects) = (top, objects)
        guard let root: Int = top[NSKeyedArchiveRootObjectKey].flatMap(Self.reference) else {
            throw Self.corrupt("The archive has no root object")
        }
        try ReferenceGraph.check(from: root, byteCount: data.count, orThrow: .coderReadCorrupt, node: node)
    }

    static func corrupt(_ reason: String) -> CocoaError {
        CocoaError(.coderReadCorrupt, reason: reason)
    }

    static func isFoundations(_ candidate: AnyClass) -> Bool {
        String(reflecting: candidate).hasPrefix("Foundation.")
    }

    static func supports(_ candidate: AnyClass) -> Bool {
        supportedClasses.contains { $0 == candidate } || !isFoundations(candidate)
    }

    /// The number in a reference, or nil for any other value. Foundation keeps the class of references to itself.
    static func reference(_ value: Any) -> Int? {
        guard type(of: value) is AnyClass, String(describing: type(of: value)) == "_NSKeyedArchiverUID" else {
            return nil
        }
        return (Mirror(reflecting: value).descendant("value") as? UInt32).map(Int.init)
    }

    /// The size of a string or of data. Nil for any other value.
    static func byteCount(of value: Any) -> Int? {
        (value as? String)?.utf8.count ?? (value as? Data)?.count
    }

    func object(_ number: Int) throws -> Any {
        guard objects.indices.contains(number) else { throw Self.corrupt("The archive has no object \(number)") }
        return objects[number]
    }

    func className(of record: Record) throws -> String {
        guard let number: Int = record["$class"].flatMap(Self.reference),
            let name: String = try (object(number) as? Record)?["$classname"] as? String
        else { throw Self.corrupt("An object in the archive has no class") }
        return name
    }

    private func node(_ number: Int) throws -> ReferenceGraph.Node {
        let stored: Any = try object(number)
        // Bridging copies data, but shares a string's storage.
        guard let record: Record = stored as? Record else {
            return ReferenceGraph.Node(bytes: (stored as? Data)?.count ?? 0)
        }
        return ReferenceGraph.Node(
            references: record.values.flatMap { $0 as? [Any] ?? [$0] }.compactMap(Self.reference),
            bytes: (record["NS.data"] as? Data)?.count ?? 0,
            isCopied: record["NS.objects"] != nil || record["NS.object.0"] != nil)
    }
}
