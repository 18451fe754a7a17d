import Foundation

/// How an encoding lays text out in bytes: enough to find line ends without decoding.
struct TextLayout {
    /// UTF-32 comes first, because its little-endian mark begins with UTF-16's.
    private static let byteOrderMarks: [(bytes: [UInt8], encoding: String.Encoding)] = [
        ([0xFF, 0xFE, 0, 0], .utf32LittleEndian), ([0, 0, 0xFE, 0xFF], .utf32BigEndian),
        ([0xFF, 0xFE], .utf16LittleEndian), ([0xFE, 0xFF], .utf16BigEndian), ([0xEF, 0xBB, 0xBF], .utf8),
    ]

    let encoding: String.Encoding
    let unitWidth: Int
    /// Where in a code unit its least significant byte is.
    private let lowByte: Int

    init(_ encoding: String.Encoding) {
        (self.encoding, unitWidth, lowByte) =
            switch encoding {
            case .utf16LittleEndian: (encoding, 2, 0)
            case .utf16, .utf16BigEndian: (.utf16BigEndian, 2, 1)
            case .utf32LittleEndian: (encoding, 4, 0)
            case .utf32, .utf32BigEndian: (.utf32BigEndian, 4, 3)
            default: (encoding, 1, 0)
            }
    }

    static func mayBecomeByteOrderMark(_ start: [UInt8]) -> Bool {
        byteOrderMarks.contains { $0.bytes.count > start.count && $0.bytes.starts(with: start) }
    }

    /// Lets a mark choose among the Unicode encodings, and returns its length. In others those bytes are letters.
    mutating func adoptByteOrderMark(in bytes: some Collection<UInt8>) -> Int {
        guard encoding == .utf8 || unitWidth > 1,
            let mark: (bytes: [UInt8], encoding: String.Encoding) = Self.byteOrderMarks.first(where: {
                bytes.starts(with: $0.bytes)
            })
        else { return 0 }
        self = TextLayout(mark.encoding)
        return mark.bytes.count
    }

    /// The first line feed or carriage return at or after `start`, which must be the start of a code unit.
    func firstLineEnd(in bytes: UnsafeRawBufferPointer, from start: Int) -> (offset: Int, isCarriageReturn: Bool)? {
        var offset: Int = start
        while offset + unitWidth <= bytes.count {
            let low: UInt8 = bytes[offset + lowByte]
            if low == 0x0A || low == 0x0D, (0..<unitWidth).allSatisfy({ $0 == lowByte || bytes[offset + $0] == 0 }) {
                return (offset, low == 0x0D)
            }
            offset += unitWidth
        }
        return nil
    }

    /// Nil unless every byte is valid.
    func decode(_ bytes: UnsafeRawBufferPointer) -> String? {
        if encoding == .utf8 { return String(validating: bytes, as: UTF8.self) }
        // Foundation would drop half a code unit at the end without a word.
        return bytes.count.isMultiple(of: unitWidth) ? String(bytes: bytes, encoding: encoding) : nil
    }
}
