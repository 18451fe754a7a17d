import Glibc

/// A position in UTF-8 text. Copy it to look ahead, and assign the copy back to accept.
struct ByteScanner {
    private let bytes: ArraySlice<UInt8>
    private var position: Int

    init(_ bytes: ArraySlice<UInt8>) {
        self.bytes = bytes
        position = bytes.startIndex
    }

    init(_ text: String) {
        var text: String = text
        self.init(text.withUTF8 { ArraySlice($0) })
    }

    var rest: ArraySlice<UInt8> { bytes[position...] }
    var peek: UInt8? { position < bytes.endIndex ? bytes[position] : nil }
    var previous: UInt8? { position > bytes.startIndex ? bytes[position - 1] : nil }

    mutating func advance(by count: Int = 1) { position = min(position + count, bytes.endIndex) }

    mutating func next() -> UInt8? {
        defer { advance() }
        return peek
    }

    @discardableResult
    mutating func take(while accepts: (UInt8) -> Bool) -> ArraySlice<UInt8> {
        let start: Int = position
        while position < bytes.endIndex, accepts(bytes[position]) { position += 1 }
        return bytes[start..<position]
    }

    /// Returns what comes before `byte`, or all the rest.
    mutating func take(upTo byte: UInt8) -> ArraySlice<UInt8> {
        let start: Int = position
        position += rest.offset(of: byte) ?? bytes.endIndex - position
        return bytes[start..<position]
    }

    /// Returns what comes before `marker` and moves past it. Without a marker ahead, it stays and returns nil.
    @discardableResult
    mutating func take(through marker: String) -> ArraySlice<UInt8>? {
        guard let offset: Int = rest.offset(of: marker) else { return nil }
        defer { position += offset + marker.utf8.count }
        return rest.prefix(offset)
    }

    /// Moves past `word` if it comes next, in either case. `word` is in lower case.
    @discardableResult
    mutating func skip(_ word: StaticString) -> Bool {
        let count: Int = word.utf8CodeUnitCount
        guard bytes.endIndex - position >= count else { return false }
        for offset: Int in 0..<count where bytes[position + offset].lowercased != word.utf8Start[offset] {
            return false
        }
        position += count
        return true
    }

    mutating func skipSpace() { take { $0 <= .space } }
}

extension ArraySlice<UInt8> {
    var string: String { String(decoding: self, as: UTF8.self) }

    func offset(of byte: UInt8) -> Int? {
        withUnsafeBytes { (buffer: UnsafeRawBufferPointer) in
            buffer.baseAddress.flatMap { (start: UnsafeRawPointer) in
                memchr(start, Int32(byte), buffer.count).map { UnsafeRawPointer($0) - start }
            }
        }
    }

    func offset(of marker: String) -> Int? {
        withUnsafeBytes { (buffer: UnsafeRawBufferPointer) -> Int? in
            guard let start: UnsafeRawPointer = buffer.baseAddress, let first: UInt8 = marker.utf8.first else {
                return nil
            }
            var offset: Int = 0
            while let found: UnsafeMutableRawPointer = memchr(start + offset, Int32(first), buffer.count - offset) {
                offset = UnsafeRawPointer(found) - start
                if marker.utf8.count == 1 || buffer[offset...].starts(with: marker.utf8) { return offset }
                offset += 1
            }
            return nil
        }
    }
}

extension UInt8 {
    static var tab: UInt8 { UInt8(ascii: "\t") }
    static var newline: UInt8 { UInt8(ascii: "\n") }
    static var carriageReturn: UInt8 { UInt8(ascii: "\r") }
    static var space: UInt8 { UInt8(ascii: " ") }
    static var quote: UInt8 { UInt8(ascii: "\"") }
    static var apostrophe: UInt8 { UInt8(ascii: "'") }
    static var ampersand: UInt8 { UInt8(ascii: "&") }
    static var lessThan: UInt8 { UInt8(ascii: "<") }
    static var greaterThan: UInt8 { UInt8(ascii: ">") }
    static var slash: UInt8 { UInt8(ascii: "/") }
    static var equals: UInt8 { UInt8(ascii: "=") }
    static var backslash: UInt8 { UInt8(ascii: "\\") }

    var isDigit: Bool { self &- UInt8(ascii: "0") < 10 }
    var isLetter: Bool { (self | 0x20) &- UInt8(ascii: "a") < 26 }
    var lowercased: UInt8 { isLetter ? self | 0x20 : self }

    func isAny(of characters: StaticString) -> Bool {
        memchr(characters.utf8Start, Int32(self), characters.utf8CodeUnitCount) != nil
    }
}
