/// The header fields of a request or a response, in order. Names match without regard to case.
public struct HTTPHeaders: Sendable, Equatable, Sequence, ExpressibleByDictionaryLiteral {
    /// One line of the header.
    public typealias Element = (name: String, value: String)

    private var fields: [Element]

    /// Makes headers from a literal such as `["Accept": "text/html"]`. A name may occur more than once.
    public init(dictionaryLiteral elements: (String, String)...) {
        fields = elements
    }

    /// The values of the fields called `name`, joined by commas, or nil. Setting it replaces them all.
    public subscript(name: String) -> String? {
        get {
            let found: [String] = values(for: name)
            return found.isEmpty ? nil : found.joined(separator: ", ")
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

    /// Adds a field and keeps any others of that name.
    public mutating func add(_ name: String, _ value: String) {
        fields.append((name, value))
    }

    /// Iterates over the fields in order.
    public func makeIterator() -> IndexingIterator<[Element]> {
        fields.makeIterator()
    }

    /// Whether both have the same fields in the same order.
    public static func == (left: HTTPHeaders, right: HTTPHeaders) -> Bool {
        left.elementsEqual(right) { sameName($0.name, $1.name) && $0.value == $1.value }
    }

    mutating func keepOnly(lowercasedNames names: Set<String>) {
        fields.removeAll { !names.contains($0.name.lowercased()) }
    }

    /// Takes one line as a server sent it. A line that is no field is skipped, as browsers do.
    mutating func add(line: UnsafeRawBufferPointer) {
        if let first: UInt8 = line.first, Self.isBlank(first) {
            // The obsolete folded form: this line goes on from the one before.
            if !fields.isEmpty { fields[fields.count - 1].value += " " + Self.text(line[...]) }
        } else if let colon: Int = line.firstIndex(of: UInt8(ascii: ":")) {
            add(Self.text(line[..<colon]), Self.text(line[(colon + 1)...]))
        }
    }

    /// Trims `bytes` and reads them as UTF-8 or, failing that, as Latin-1.
    private static func text(_ bytes: Slice<UnsafeRawBufferPointer>) -> String {
        var trimmed: Slice<UnsafeRawBufferPointer> = bytes.drop(while: isBlank)
        while let last: UInt8 = trimmed.last, isBlank(last) { trimmed.removeLast() }
        return String(validating: UnsafeRawBufferPointer(rebasing: trimmed), as: UTF8.self)
            ?? String(decoding: trimmed.map(UInt16.init), as: UTF16.self)
    }

    private static func isBlank(_ byte: UInt8) -> Bool {
        byte <= UInt8(ascii: " ")
    }

    private static func sameName(_ left: String, _ right: String) -> Bool {
        left.utf8.count == right.utf8.count && left.lowercased() == right.lowercased()
    }
}
