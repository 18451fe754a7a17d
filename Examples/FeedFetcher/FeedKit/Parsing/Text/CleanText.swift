extension String {
    /// Without white space at either end, or nil if nothing else is there.
    var trimmed: String? {
        guard let first: Index = utf8.firstIndex(where: { $0 > .space }),
            let last: Index = utf8.lastIndex(where: { $0 > .space })
        else { return nil }
        let end: Index = utf8.index(after: last)
        return first == startIndex && end == endIndex ? self : String(Substring(utf8[first..<end]))
    }

    /// One line: white space collapsed and control characters dropped. Nil if empty.
    var singleLine: String? {
        let text: String = utf8.count <= Limit.lineLength ? self : String(unicodeScalars.prefix(Limit.lineLength))
        if text.isTidyASCII { return text }
        let words: [Substring.UnicodeScalarView] = text.withoutControls[...].unicodeScalars.split {
            $0.properties.isWhitespace
        }
        return words.isEmpty ? nil : words.map { String($0) }.joined(separator: " ")
    }

    /// Without the markers of a CDATA section around all of it, which a generator has escaped along with the text.
    var withoutCDATAMarkers: String {
        guard utf8.last(where: { $0 > .space }) == .greaterThan,
            utf8.drop(while: { $0 <= .space }).starts(with: "<![CDATA[".utf8),
            let text: String = trimmed, text.utf8.reversed().starts(with: ">]]".utf8)
        else { return self }
        return String(Substring(text.utf8.dropFirst(9).dropLast(3))).replacing("]]><![CDATA[", with: "")
    }

    /// True of most titles and links, which then need no copy.
    private var isTidyASCII: Bool {
        var text: String = self
        return text.withUTF8 { $0.isTidyASCII }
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

extension UnsafeBufferPointer<UInt8> {
    /// Visible ASCII, with single spaces between its words.
    var isTidyASCII: Bool {
        guard let first, first > .space, first < 0x7F, last != .space else { return false }
        // With no branch in it, the compiler can vectorise this loop.
        var found: UInt8 = 0
        for index: Int in 1..<count {
            found |= (self[index] &- .space > 0x5E ? 1 : 0) | (self[index] | self[index - 1] == .space ? 1 : 0)
        }
        return found == 0
    }
}

extension [String] {
    func withoutRepeats() -> [String] {
        guard count > 1 else { return self }
        var seen: Set<String> = []
        return filter { seen.insert($0).inserted }
    }
}
