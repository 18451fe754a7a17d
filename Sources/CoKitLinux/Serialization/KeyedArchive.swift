import CoreFoundation
import Foundation

/// A parsed keyed archive: a table of objects, in which a record holds its fields and refers to others by number.
struct KeyedArchive {
    typealias Record = [String: Any]

    private struct Reference {
        let number: Int
    }

    /// The table entry that stands for nil.
    static let null: String = "$null"

    /// Foundation's classes that can be archived, beside strings, numbers and data. Many of the rest trap.
    private static let supportedClasses: [AnyClass] = [
        NSArray.self, NSMutableArray.self, NSDictionary.self, NSMutableDictionary.self, NSSet.self, NSMutableSet.self,
        NSOrderedSet.self, NSMutableOrderedSet.self, NSString.self, NSMutableString.self, NSData.self,
        NSMutableData.self, NSNull.self, NSDate.self, NSURL.self, NSUUID.self, NSLocale.self, NSTimeZone.self,
    ]

    private static let referenceClass: Any.Type = type(of: _CFKeyedArchiverUIDCreate(nil, 0) as AnyObject)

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
        guard let archive: Record = Self.record(list, convertingFields: { $0 }),
            exactly(archive["$archiver"], String.self) != nil,
            let top: Record = archive["$top"].flatMap({ Self.record($0, convertingFields: Self.resolved) }),
            let objects: [Any] = exactly(archive["$objects"])
        else { throw Self.corrupt("The data is not a keyed archive") }
        (self.top, self.objects) = (top, objects.map { Self.record($0, convertingFields: Self.resolved) ?? $0 })
        guard let root: Int = top[NSKeyedArchiveRootObjectKey].flatMap(Self.reference) else {
            throw Self.corrupt("The archive has no root object")
        }
        try ReferenceGraph.check(
            from: root, of: objects.count, byteCount: data.count, orThrow: .coderReadCorrupt, node: node)
    }

    /// The parser's dictionaries have keys of any type. Each is converted once, and key by key, which is quicker.
    private static func record(_ value: Any, convertingFields convert: (Any) -> Any) -> Record? {
        guard let parsed: [AnyHashable: Any] = exactly(value) else {
            return exactly(value, Record.self)?.mapValues(convert)
        }
        var record: Record = Record(minimumCapacity: parsed.count)
        for (key, field): (AnyHashable, Any) in parsed {
            guard let name: String = exactly(key.base) else { return nil }
            record[name] = convert(field)
        }
        return record
    }

    /// Makes a `Reference` of each of Foundation's in a field. It keeps their class to itself, so CoreFoundation reads them.
    private static func resolved(_ field: Any) -> Any {
        func resolved(_ value: Any) -> Any {
            guard type(of: value) == referenceClass else { return value }
            let uid: CFKeyedArchiverUID = unsafeBitCast(value as AnyObject, to: CFKeyedArchiverUID.self)
            return Reference(number: Int(_CFKeyedArchiverUIDGetValue(uid)))
        }
        guard let members: [Any] = exactly(field) else { return resolved(field) }
        return members.map(resolved)
    }

    static func corrupt(_ reason: String) -> CocoaError {
        CocoaError(.coderReadCorrupt, reason: reason)
    }

    static func isFoundations(_ candidate: AnyClass) -> Bool {
        _typeName(candidate).utf8.starts(with: "Foundation.".utf8)
    }

    static func supports(_ candidate: AnyClass) -> Bool {
        supportedClasses.contains { $0 == candidate } || !isFoundations(candidate)
    }

    /// The number in a reference, or nil for any other value.
    static func reference(_ value: Any) -> Int? {
        exactly(value, Reference.self)?.number
    }

    /// The size of a string or of data. Nil for any other value.
    static func byteCount(of value: Any) -> Int? {
        exactly(value, String.self)?.utf8.count ?? exactly(value, Data.self)?.count
    }

    func object(_ number: Int) throws -> Any {
        guard objects.indices.contains(number) else { throw Self.corrupt("The archive has no object \(number)") }
        return objects[number]
    }

    /// `number` is the reference under a record's key "$class".
    func className(at number: Int?) throws -> String {
        guard let number, let name: String = try exactly(exactly(object(number), Record.self)?["$classname"])
        else { throw Self.corrupt("An object in the archive has no class") }
        return name
    }

    private func node(_ number: Int) throws -> ReferenceGraph.Node {
        let stored: Any = try object(number)
        // Bridging copies data, but shares a string's storage.
        guard let record: Record = exactly(stored) else {
            return ReferenceGraph.Node(bytes: exactly(stored, Data.self)?.count ?? 0)
        }
        return ReferenceGraph.Node(
            references: record.values.flatMap { exactly($0, [Any].self) ?? [$0] }.compactMap(Self.reference),
            bytes: exactly(record["NS.data"], Data.self)?.count ?? 0,
            isCopied: record["NS.objects"] != nil || record["NS.object.0"] != nil)
    }
}

/// `value` if it has exactly that type. A cast that fails takes far longer, since it tries every way of bridging.
func exactly<Wanted>(_ value: Any?, _ wanted: Wanted.Type = Wanted.self) -> Wanted? {
    guard let value: Any = value, type(of: value) == Wanted.self else { return nil }
    return value as? Wanted
}
