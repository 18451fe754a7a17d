/// The six fields of an entry that ``Identity`` weighs, as digests. It is all that remains of a pruned item.
struct Fingerprint: Hashable {
    /// From the lightest evidence to the weightiest, which is also the order of the columns of `pruned`.
    enum Field: Int, CaseIterable, Comparable {
        case id, date, title, link, text, enclosure

        static func < (left: Field, right: Field) -> Bool { left.rawValue < right.rawValue }
    }

    /// FNV-1a in 64 bits. It is part of the file format, so it cannot be Swift's own hash, which differs on each run.
    struct Digest: Hashable {
        var exact: UInt64
        /// Of the text with each address cut down to its last name. Version 2 of the schema did not keep it.
        var loose: UInt64

        func resembles(_ other: Digest) -> Bool { exact == other.exact || loose == other.loose }

        func hash(into hasher: inout Hasher) { hasher.combine(exact) }
    }

    /// Finds the fingerprints of a list that have a field in common with another.
    struct Index {
        private let list: [Fingerprint]
        private var places: [[UInt64: [Int]]] = Field.allCases.map { _ in [:] }

        init(_ list: [Fingerprint]) {
            self.list = list
            for (place, fingerprint): (Int, Fingerprint) in list.enumerated() {
                for (field, digest): (Int, Digest?) in fingerprint.digests.enumerated() {
                    if let digest { places[field][digest.loose, default: []].append(place) }
                }
            }
        }

        func sharing(_ field: Field, with other: Fingerprint) -> [Int] {
            other[field].flatMap { places[field.rawValue][$0.loose] ?? places[field.rawValue][$0.exact] } ?? []
        }

        /// Whether `member` is the only one with its values in all of `fields`. Past `most` rivals the answer is no.
        func isAlone(_ member: Fingerprint, in fields: Set<Field>, among most: Int) -> Bool {
            let rivals: [Int] = fields.map { sharing($0, with: member) }.min { $0.count < $1.count } ?? []
            return rivals.count <= most
                && rivals.count { (rival: Int) in fields.allSatisfy { list[rival][$0]?.loose == member[$0]?.loose } }
                    == 1
        }
    }

    private var digests: [Digest?]

    subscript(field: Field) -> Digest? { digests[field.rawValue] }

    init(_ entry: Entry) {
        digests = [
            entry.id.map { Digest($0, keepingFolders: true) }, entry.published.map(Digest.init),
            entry.title.map { Digest($0, keepingFolders: true) }, entry.link.map { Digest($0) },
            entry.content.map { Digest($0) }, entry.enclosure.map { Digest($0.url) },
        ]
    }

    /// From six columns that `columns` wrote.
    init(_ row: Row, from first: Int32) {
        digests = Field.allCases.map { (field: Field) in
            let column: Int32 = first + Int32(field.rawValue)
            return field == .date
                ? row.timestamp(column).map(Digest.init) : row.text(column).flatMap(Digest.init(stored:))
        }
    }

    var columns: [SQLValue] {
        Field.allCases.map { $0 == .date ? .integer(seconds) : .text(self[$0]?.stored) }
    }

    var withoutID: Fingerprint {
        var copy: Fingerprint = self
        copy.digests[Field.id.rawValue] = nil
        return copy
    }

    /// Many articles have the same day, but few the same second.
    var hasTimeOfDay: Bool { (seconds ?? 0) % 3600 != 0 }

    private var seconds: Int? { self[.date].map { Int(truncatingIfNeeded: $0.exact) } }
}

extension Fingerprint.Digest {
    private static let start: UInt64 = 0xCBF2_9CE4_8422_2325

    private static func adding(_ byte: UInt8, to hash: UInt64) -> UInt64 { (hash ^ UInt64(byte)) &* 0x100_0000_01B3 }

    init(_ text: String, keepingFolders: Bool = false) {
        var text: String = text
        exact = text.withUTF8 { $0.reduce(Self.start) { Self.adding($1, to: $0) } }
        // Earlier versions stored some texts less clean than they are read today.
        text = HTML.cleaned(text.withoutCDATAMarkers) ?? ""
        loose = text.withUTF8 { (bytes: UnsafeBufferPointer<UInt8>) in
            var (hash, beforeWord, isAddress): (UInt64, UInt64, Bool) = (Self.start, Self.start, false)
            for (index, byte): (Int, UInt8) in bytes.enumerated() {
                if index > 0, bytes[index - 1] == .slash, !keepingFolders {
                    isAddress = isAddress || (byte == .slash && index > 1 && bytes[index - 2] == UInt8(ascii: ":"))
                    if isAddress && !endsWord(byte) { hash = beforeWord }
                }
                hash = Self.adding(byte, to: hash)
                if endsWord(byte) { (beforeWord, isAddress) = (hash, false) }
            }
            return hash
        }
    }

    fileprivate init(_ date: Timestamp) {
        exact = UInt64(truncatingIfNeeded: date.seconds)
        loose = exact
    }

    fileprivate init?(stored: String) {
        let numbers: [UInt64] = stored.split(separator: " ").compactMap { UInt64($0, radix: 36) }
        guard let first: UInt64 = numbers.first, let last: UInt64 = numbers.last else { return nil }
        (exact, loose) = (first, last)
    }

    var stored: String { String(exact, radix: 36) + (loose == exact ? "" : " " + String(loose, radix: 36)) }
}

private func endsWord(_ byte: UInt8) -> Bool { byte <= .space || byte == .quote || byte == .apostrophe }
