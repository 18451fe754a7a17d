extension String {
    /// Without white space at either end, or nil if nothing else is there.
    var trimmed: String? {
        guard let first: Index = utf8.firstIndex(where: { $0 > .space }),
            let last: Index = utf8.lastIndex(where: { $0 > .space })
        else { return nil }
        let end: Index = utf8.index(after: last)
        return first == startIndex && end == endIndex ? self : String(Substring(utf8[first..<end]))
    }

    /// One line that is safe on a terminal: white space collapsed and control characters dropped. Nil if empty.
    var singleLine: String? {
        let text: String = utf8.count <= Limit.lineLength ? self : String(unicodeScalars.prefix(Limit.lineLength))
        if text.isTidyASCII { return text }
        let words: [Substring.UnicodeScalarView] = text.printable[...].unicodeScalars.split {
            $0.properties.isWhitespace
        }
        return words.isEmpty ? nil : words.map { String($0) }.joined(separator: " ")
    }

    /// With no control characters but tab and newline.
    var printable: String {
        var result: String = ""
        var previous: Unicode.Scalar = " "
        for scalar: Unicode.Scalar in unicodeScalars {
            defer { previous = scalar }
            switch scalar.value {
            case 0x0A where previous == "\r": break
            case 0x0A, 0x0D: result += "\n"
            case 0x09: result += "\t"
            case 0..<0x20, 0x7F, 0x81, 0x8D, 0x8F, 0x90, 0x9B, 0x9D, 0xFEFF, 0xFFFE, 0xFFFF: break
            // The rest of this block is windows-1252 punctuation that was converted as Latin-1, as in `&#146;`.
            case 0x80..<0xA0: result += Charset.western(UInt8(scalar.value))
            default: result.unicodeScalars.append(scalar)
            }
        }
        return result
    }

    /// True of most titles and links, which then need no copy.
    private var isTidyASCII: Bool {
        var previous: UInt8 = .space
        for byte: UInt8 in utf8 {
            if byte < .space || byte > 0x7E || (byte == .space && previous == .space) { return false }
            previous = byte
        }
        return previous != .space
    }

    /// Safe as XML or HTML text, and between double quotes.
    var escapedForMarkup: String {
        var bytes: [UInt8] = []
        for byte: UInt8 in utf8 {
            switch byte {
            case .ampersand: bytes += "&amp;".utf8
            case .lessThan: bytes += "&lt;".utf8
            case .greaterThan: bytes += "&gt;".utf8
            case .quote: bytes += "&quot;".utf8
            default: bytes.append(byte)
            }
        }
        return bytes[...].string
    }
}

extension [String] {
    func withoutRepeats() -> [String] {
        guard count > 1 else { return self }
        var seen: Set<String> = []
        return filter { seen.insert($0).inserted }
    }
}
