import Foundation

/// How an encoding lays text out in bytes: enough to find line ends without decoding.
struct TextLayout {
    struct LineEnd {
        let range: Range<Int>
        /// Whether it is a carriage return, which a line feed may follow.
        let mayGoOn: Bool
    }

    /// UTF-8 from a pipe or a socket. A carriage return alone ends no line there: it moves a progress bar, or is data.
    static var stream: TextLayout {
        var layout: TextLayout = TextLayout(.utf8)
        layout.endsOnlyAtLineFeed = true
        return layout
    }

    /// UTF-32 comes first, because its little-endian mark begins with UTF-16's.
    private static let byteOrderMarks: [(bytes: [UInt8], encoding: String.Encoding)] = [
        ([0xFF, 0xFE, 0, 0], .utf32LittleEndian), ([0, 0, 0xFE, 0xFF], .utf32BigEndian),
        ([0xFF, 0xFE], .utf16LittleEndian), ([0xFE, 0xFF], .utf16BigEndian), ([0xEF, 0xBB, 0xBF], .utf8),
    ]

    let encoding: String.Encoding
    let unitWidth: Int
    /// Where in a code unit its least significant byte is.
    private let lowByte: Int
    private var endsOnlyAtLineFeed: Bool = false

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

    static func mayBecomeByteOrderMark(_ start: UnsafeRawBufferPointer) -> Bool {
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

    /// The first line end at or after `start`, which must be the start of a code unit.
    @inline(__always)
    func firstLineEnd(in bytes: UnsafeRawBufferPointer, from start: Int) -> LineEnd? {
        guard endsOnlyAtLineFeed else { return firstLineFeedOrReturn(in: bytes, from: start) }
        guard let base: UnsafeRawPointer = bytes.baseAddress,
            let found: UnsafeMutableRawPointer = memchr(base + start, 0x0A, bytes.count - start)
        else { return nil }
        let offset: Int = UnsafeRawPointer(found) - base
        return LineEnd(
            range: (offset > 0 && bytes[offset - 1] == 0x0D ? offset - 1 : offset)..<offset + 1, mayGoOn: false)
    }

    func isUnit(_ value: UInt8, in bytes: UnsafeRawBufferPointer, at offset: Int) -> Bool {
        bytes[offset + lowByte] == value && (0..<unitWidth).allSatisfy { $0 == lowByte || bytes[offset + $0] == 0 }
    }

    private func firstLineFeedOrReturn(in bytes: UnsafeRawBufferPointer, from start: Int) -> LineEnd? {
        var offset: Int = start
        while offset + unitWidth <= bytes.count {
            let low: UInt8 = bytes[offset + lowByte]
            if low == 0x0A || low == 0x0D, isUnit(low, in: bytes, at: offset) {
                return LineEnd(range: offset..<offset + unitWidth, mayGoOn: low == 0x0D)
            }
            offset += unitWidth
        }
        return nil
    }

    /// Nil unless every byte is valid.
    func decode(_ bytes: UnsafeRawBufferPointer, isKnownASCII: Bool = false) -> String? {
        if encoding == .utf8 { return String(validatingUTF8Bytes: bytes, isKnownASCII: isKnownASCII) }
        // Foundation would drop half a code unit at the end without a word.
        return bytes.count.isMultiple(of: unitWidth) ? String(bytes: bytes, encoding: encoding) : nil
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
