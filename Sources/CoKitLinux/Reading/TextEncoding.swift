import Foundation

extension String.Encoding {
    /// UTF-32 comes first, because its little-endian mark begins with UTF-16's.
    private static let byteOrderMarks: [(bytes: [UInt8], encoding: String.Encoding)] = [
        ([0xFF, 0xFE, 0, 0], .utf32LittleEndian), ([0, 0, 0xFE, 0xFF], .utf32BigEndian),
        ([0xFF, 0xFE], .utf16LittleEndian), ([0xFE, 0xFF], .utf16BigEndian), ([0xEF, 0xBB, 0xBF], .utf8),
    ]

    static func mayBecomeByteOrderMark(_ start: UnsafeRawBufferPointer) -> Bool {
        byteOrderMarks.contains { $0.bytes.count > start.count && $0.bytes.starts(with: start) }
    }

    /// Lets a mark choose among the Unicode encodings. In others those bytes are letters. With no mark, the order of
    /// bytes is big-endian unless this encoding names one.
    func resolved(byStartOf bytes: some Collection<UInt8>) -> (encoding: String.Encoding, markLength: Int) {
        let unmarked: String.Encoding = self == .utf16 ? .utf16BigEndian : self == .utf32 ? .utf32BigEndian : self
        guard Self.byteOrderMarks.contains(where: { $0.encoding == unmarked }) else { return (self, 0) }
        return Self.byteOrderMarks.first { bytes.starts(with: $0.bytes) }.map { ($0.encoding, $0.bytes.count) }
            ?? (unmarked, 0)
    }

    /// Nil unless every byte is valid.
    func decode(_ bytes: UnsafeRawBufferPointer) -> String? {
        // Foundation would drop half a code unit at the end without a word.
        switch self {
        case .utf8: String(validatingUTF8Bytes: bytes, isKnownASCII: false)
        case .utf16LittleEndian where bytes.count % 2 != 0, .utf16BigEndian where bytes.count % 2 != 0: nil
        case .utf32LittleEndian where bytes.count % 4 != 0, .utf32BigEndian where bytes.count % 4 != 0: nil
        default: String(bytes: bytes, encoding: self)
        }
    }
}

extension String {
    @inline(__always)
    init?(validatingUTF8Bytes bytes: UnsafeRawBufferPointer, isKnownASCII: Bool) {
        let units: UnsafeBufferPointer<UInt8> = bytes.assumingMemoryBound(to: UInt8.self)
        if isKnownASCII {
            self.init(copying: UTF8Span(unchecked: units.span, isKnownASCII: true))
        } else {
            guard let text: UTF8Span = try? UTF8Span(validating: units.span) else { return nil }
            self.init(copying: text)
        }
    }
}
