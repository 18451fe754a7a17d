import Foundation

/// Reads just enough of a binary property list to follow its references.
///
///     "bplist00" | objects | offset of each object | trailer of 32 bytes
struct BinaryPropertyList {
    private static let corrupt: CocoaError = CocoaError(
        .propertyListReadCorrupt, reason: "The binary property list is truncated or corrupt")

    private let data: UnsafeRawBufferPointer
    private var offsetWidth: Int = 0
    private var referenceWidth: Int = 0
    private var objectCount: Int = 0
    private var offsetTable: Int = 0

    /// Throws if following the references would take too long. Returns false for a property list in another format.
    @discardableResult
    static func checkReferences(in data: Data) throws -> Bool {
        try data.withUnsafeBytes { (bytes: UnsafeRawBufferPointer) in
            guard bytes.starts(with: "bplist0".utf8) else { return false }
            try BinaryPropertyList(bytes).checkReferences()
            return true
        }
    }

    private init(_ data: UnsafeRawBufferPointer) {
        self.data = data
    }

    private consuming func checkReferences() throws {
        let trailer: Int = data.count - 32
        offsetWidth = try integer(at: trailer + 6, width: 1)
        referenceWidth = try integer(at: trailer + 7, width: 1)
        objectCount = try integer(at: trailer + 8, width: 8)
        offsetTable = try integer(at: trailer + 24, width: 8)
        let root: Int = try integer(at: trailer + 16, width: 8)
        guard objectCount <= data.count else { throw Self.corrupt }
        try ReferenceGraph.check(
            from: root, of: objectCount, byteCount: data.count, orThrow: .propertyListReadCorrupt, node: node)
    }

    /// An object starts with its type in four bits.
    private func node(_ number: Int) throws -> ReferenceGraph.Node {
        guard number < objectCount else { throw Self.corrupt }
        let offset: Int = try integer(at: offsetTable + number * offsetWidth, width: offsetWidth)
        switch try integer(at: offset, width: 1) >> 4 {
        case 0x4, 0x5: return ReferenceGraph.Node(bytes: try contents(at: offset, unit: 1).count)  // Data, or ASCII.
        case 0x6: return ReferenceGraph.Node(bytes: try contents(at: offset, unit: 2).count)  // UTF-16.
        case 0xA: return try collection(at: offset, referencesPerEntry: 1)  // An array.
        case 0xC: throw Self.corrupt  // A set, which Foundation parses and then crashes on.
        case 0xD: return try collection(at: offset, referencesPerEntry: 2)  // A dictionary.
        default: return ReferenceGraph.Node()
        }
    }

    private func collection(at offset: Int, referencesPerEntry: Int) throws -> ReferenceGraph.Node {
        let entries: Range<Int> = try contents(at: offset, unit: referencesPerEntry * referenceWidth)
        return ReferenceGraph.Node(
            references: try stride(from: entries.lowerBound, to: entries.upperBound, by: referenceWidth).map {
                try integer(at: $0, width: referenceWidth)
            })
    }

    /// Where an object's entries are. The four bits after its type count them, and 15 means that an integer follows.
    private func contents(at offset: Int, unit: Int) throws -> Range<Int> {
        var count: Int = try integer(at: offset, width: 1) & 0xF
        var start: Int = offset + 1
        if count == 0xF {
            let width: Int = try 1 << (integer(at: start, width: 1) & 0xF)
            count = try integer(at: start + 1, width: width)
            start += 1 + width
        }
        guard unit > 0, start + count * unit <= data.count else { throw Self.corrupt }
        return start..<start + count * unit
    }

    /// A big-endian offset or count. None can be anywhere near 2⁴⁸, and refusing those rules out overflow.
    private func integer(at offset: Int, width: Int) throws -> Int {
        guard offset >= 0, (1...8).contains(width), offset + width <= data.count else { throw Self.corrupt }
        let value: UInt64 = data[offset..<offset + width].reduce(0) { $0 << 8 | UInt64($1) }
        guard value < 1 << 48 else { throw Self.corrupt }
        return Int(value)
    }
}
