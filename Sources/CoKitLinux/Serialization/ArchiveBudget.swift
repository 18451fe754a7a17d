import Foundation

/// Keeps the work of decoding an archive in proportion to its size, by counting it before Foundation does it.
///
/// Foundation hashes a collection by its count alone, and long text or data by a part. A set compares each new member
/// with every earlier one of the same hash, so a set of n pairs takes n² comparisons.
struct ArchiveBudget {
    /// About as many bytes as can be compared in the time that one element of an array takes (a guess).
    private static let bytesPerValue: Int = 1024

    private let maximumComparisons: Int
    private let maximumCopiedBytes: Int
    private var comparisons: Int = 0
    private var copiedBytes: Int = 0
    /// How many values a comparison of each object may visit, if more than one. The decoder keeps the objects alive.
    private var weights: [ObjectIdentifier: Int] = [:]

    init(byteCount: Int) {
        // A comparison was measured at 1.5 µs. The floor lets a set of a thousand pairs through.
        maximumComparisons = max(1 << 21, byteCount)
        // Parsing a URL is far slower than copying its bytes, so the floor is lower than a property list's.
        maximumCopiedBytes = max(1 << 20, 16 * byteCount)
    }

    /// Notes the size of a string or of data, and returns it.
    mutating func weigh(_ leaf: AnyObject, bytes: Int) -> AnyObject {
        if bytes >= Self.bytesPerValue { weights[ObjectIdentifier(leaf)] = 1 + bytes / Self.bytesPerValue }
        return leaf
    }

    mutating func spend(copying bytes: Int) throws {
        copiedBytes += bytes
        guard copiedBytes <= maximumCopiedBytes else {
            throw ReferenceGraph.tooManyBytes(maximumCopiedBytes, .coderReadCorrupt)
        }
    }

    /// Calls `make` if the budget covers it. `hashed` are a set's members or a dictionary's keys.
    mutating func collection(hashing hashed: [AnyObject] = [], holding others: [AnyObject] = [], make: () -> AnyObject)
        throws -> AnyObject
    {
        let before: Int = comparisons
        var earlier: [Int: Int] = [:]
        for case let member as NSObject in hashed {
            let hash: Int = member.hash
            comparisons += earlier[hash, default: 0] * weight(of: member)
            earlier[hash, default: 0] += 1
            guard comparisons <= maximumComparisons else {
                throw KeyedArchive.corrupt(
                    "Set members or dictionary keys that hash alike need more than \(maximumComparisons) comparisons")
            }
        }
        let collection: AnyObject = make()
        // Comparing two sets looks up each member, and so repeats the comparisons that built them.
        weights[ObjectIdentifier(collection)] = (hashed + others).reduce(1 + comparisons - before) {
            $0 + weight(of: $1)
        }
        return collection
    }

    private func weight(of object: AnyObject) -> Int {
        weights[ObjectIdentifier(object)] ?? 1
    }
}
