/// The header fields of a request or a response, in order. Names match without regard to case.
///
/// A field keeps the bytes that it came with. As text they are read as UTF-8 or, failing that, as Latin-1, and text is
/// sent as UTF-8. `ETag`, `Last-Modified` and `Set-Cookie` are meant to be sent back, so where those are not UTF-8,
/// each byte above 127 is read as one of U+F780 to U+F7FF, which is sent as that byte again.
public struct HTTPHeaders: Sendable, Equatable, Sequence, ExpressibleByDictionaryLiteral {
    /// One line of the header.
    public typealias Element = (name: String, value: String)

    struct Field: Sendable {
        let name: String
        let value: String
        /// The value on the wire, if that is not its UTF-8. The two differ only outside ASCII.
        let oddBytes: [UInt8]?

        var bytes: [UInt8] { oddBytes ?? Array(value.utf8) }
    }

    private static let echoedNames: [String] = ["ETag", "Last-Modified", "Set-Cookie"]
    /// The private-use characters that stand for the bytes 0x80 to 0xFF, as in the web's `x-user-defined` encoding.
    private static let standIns: ClosedRange<UInt32> = 0xF780...0xF7FF

    private(set) var fields: [Field] = []

    /// Makes headers from a literal such as `["Accept": "text/html"]`. A name may occur more than once.
    public init(dictionaryLiteral elements: (String, String)...) {
        for (name, value): (String, String) in elements { add(name, value) }
    }

    /// The values of the fields called `name`, joined by commas, or nil. Setting it replaces them all.
    public subscript(name: String) -> String? {
        get {
            has(name) ? values(for: name).joined(separator: ", ") : nil
        }
        set {
            fields.removeAll { Self.sameName($0.name, name) }
            if let newValue: String = newValue { add(name, newValue) }
        }
    }

    /// The value of each field called `name`. Use it for `Set-Cookie`, whose values cannot be joined.
    public func values(for name: String) -> [String] {
        fields.compactMap { Self.sameName($0.name, name) ? $0.value : nil }
    }

    /// The value of each field called `name`, as it is on the wire.
    public func bytes(for name: String) -> [[UInt8]] {
        fields.compactMap { Self.sameName($0.name, name) ? $0.bytes : nil }
    }

    /// Adds a field and keeps any others of that name.
    public mutating func add(_ name: String, _ value: String) {
        fields.append(Field(name: name, value: value, oddBytes: Self.oddBytes(of: value)))
    }

    /// Adds a field whose value is sent as exactly these bytes, and keeps any others of that name.
    public mutating func add(_ name: String, bytes: [UInt8]) {
        bytes.withUnsafeBytes { add(name, received: $0) }
    }

    /// Iterates over the fields in order.
    public func makeIterator() -> IndexingIterator<[Element]> {
        fields.map { ($0.name, $0.value) }.makeIterator()
    }

    /// Whether both have the same fields in the same order.
    public static func == (left: HTTPHeaders, right: HTTPHeaders) -> Bool {
        left.fields.elementsEqual(right.fields) { sameName($0.name, $1.name) && $0.value == $1.value }
    }

    func has(_ name: String) -> Bool {
        fields.contains { Self.sameName($0.name, name) }
    }

    /// The words of a field that is a list, in lower case.
    func tokens(in name: String) -> [String] {
        self[name]?.lowercased().split { $0 == "," || $0.isWhitespace }.map(String.init) ?? []
    }

    mutating func keepOnly(lowercasedNames names: Set<String>) {
        fields.removeAll { !names.contains($0.name.lowercased()) }
    }

    /// Takes one line as a server sent it. A line that is no field is skipped, as browsers do.
    mutating func add(line: UnsafeRawBufferPointer) {
        if let first: UInt8 = line.first, Self.isBlank(first) {
            // The obsolete folded form: this line goes on from the one before.
            guard let last: Field = fields.popLast() else { return }
            add(last.name, bytes: last.bytes + [UInt8(ascii: " ")] + Self.trimmed(line[...]))
        } else if let colon: Int = line.firstIndex(of: UInt8(ascii: ":")) {
            let name: UnsafeRawBufferPointer = Self.trimmed(line[..<colon])
            add(
                Self.plainText(of: name) ?? Self.oddText(of: name, in: ""), received: Self.trimmed(line[(colon + 1)...])
            )
        }
    }

    private mutating func add(_ name: String, received bytes: UnsafeRawBufferPointer) {
        let plain: String? = Self.plainText(of: bytes)
        fields.append(
            Field(
                name: name, value: plain ?? Self.oddText(of: bytes, in: name),
                oddBytes: plain == nil ? Array(bytes) : nil))
    }

    static func isBlank(_ byte: UInt8) -> Bool {
        byte <= UInt8(ascii: " ")
    }

    private static func trimmed(_ bytes: Slice<UnsafeRawBufferPointer>) -> UnsafeRawBufferPointer {
        var rest: Slice<UnsafeRawBufferPointer> = bytes.drop(while: isBlank)
        while let last: UInt8 = rest.last, isBlank(last) { rest.removeLast() }
        return UnsafeRawBufferPointer(rebasing: rest)
    }

    /// Nil unless the bytes are UTF-8 that would be sent as they are.
    private static func plainText(of bytes: UnsafeRawBufferPointer) -> String? {
        let isASCII: Bool = bytes.allSatisfy { $0 < 0x80 }
        return String(validatingUTF8Bytes: bytes, isKnownASCII: isASCII).flatMap {
            !isASCII && hasStandIns($0) ? nil : $0
        }
    }

    private static func oddText(of bytes: UnsafeRawBufferPointer, in name: String) -> String {
        let isUTF8: Bool = String(validatingUTF8Bytes: bytes, isKnownASCII: false) != nil
        let keepsBytes: Bool = isUTF8 || echoedNames.contains { sameName($0, name) }
        let offset: UInt32 = keepsBytes ? standIns.lowerBound - 0x80 : 0
        return String(decoding: bytes.map { UInt32($0) + ($0 < 0x80 ? 0 : offset) }, as: UTF32.self)
    }

    private static func oddBytes(of text: String) -> [UInt8]? {
        guard hasStandIns(text) else { return nil }
        return text.unicodeScalars.flatMap {
            standIns.contains($0.value) ? [UInt8(truncatingIfNeeded: $0.value)] : Array($0.utf8)
        }
    }

    private static func hasStandIns(_ text: String) -> Bool {
        !text.utf8Span.isKnownASCII && text.unicodeScalars.contains { standIns.contains($0.value) }
    }

    /// Names are ASCII.
    static func sameName(_ left: String, _ right: String) -> Bool {
        func lowered(_ byte: UInt8) -> UInt8 { byte &- UInt8(ascii: "A") < 26 ? byte | 0x20 : byte }
        guard left.utf8.count == right.utf8.count else { return false }
        return left == right || left.utf8.elementsEqual(right.utf8) { lowered($0) == lowered($1) }
    }
}
