import Foundation

/// Text as a search compares it: what a reader sees, in one case, with one spelling for each accented letter.
///
/// The database keeps it for each item, so a change here needs a migration that makes it anew.
enum SearchText {
    /// Each field is on a line of its own, so that no phrase runs from one into the next.
    static func of(_ fields: [String?], html: String?) -> String {
        var text: String = ""
        text.reserveCapacity(256 + (html?.utf8.count ?? 0))
        for case let field? in fields {
            text += field
            text += "\n"
        }
        if let html { text += HTML.plainText(html) }
        return folded(text)
    }

    static func folded(_ written: consuming String) -> String {
        var mayCompose: Bool = false
        let text: String = written.withUTF8 { (bytes: UnsafeBufferPointer<UInt8>) in
            var output: [UInt8] = []
            output.reserveCapacity(bytes.count)
            var (index, copied): (Int, Int) = (0, 0)
            while index < bytes.count {
                guard bytes[index] >= 0x80 else {
                    index += 1
                    continue
                }
                let (scalar, end): (Unicode.Scalar, Int) = scalar(in: bytes, at: index)
                mayCompose = mayCompose || scalar.mayCompose
                if let replacement: String = scalar.folded {
                    output += bytes[copied..<index]
                    output += replacement.utf8
                    copied = end
                }
                index = end
            }
            output += UnsafeBufferPointer(rebasing: bytes[copied...])
            // With no branch in it, the compiler can vectorise this loop.
            output.withUnsafeMutableBufferPointer { (letters: inout UnsafeMutableBufferPointer<UInt8>) in
                for place: Int in letters.indices { letters[place] |= letters[place] &- 0x41 < 26 ? 0x20 : 0 }
            }
            return output.withUnsafeBufferPointer { String(copying: UTF8Span(unchecked: $0.span)) }
        }
        return mayCompose ? composed(text) : text
    }

    /// The scalar of several bytes that starts at `index` in valid UTF-8, and where it ends.
    private static func scalar(in bytes: UnsafeBufferPointer<UInt8>, at index: Int) -> (Unicode.Scalar, Int) {
        let length: Int = (~bytes[index]).leadingZeroBitCount
        let value: UInt32 = bytes[index + 1..<index + length].reduce(UInt32(bytes[index] & (0x7F >> length))) {
            $0 << 6 | UInt32($1 & 0x3F)
        }
        return (Unicode.Scalar(value) ?? "\u{FFFD}", index + length)
    }

    /// Foundation's time grows with the square of a text's accents, so it gets short pieces, cut between letters.
    private static func composed(_ text: String) -> String {
        var rest: Substring.UnicodeScalarView = text[...].unicodeScalars
        var result: String = ""
        while !rest.isEmpty {
            let end: String.Index = rest.dropFirst(1024).prefix(32).prefix(while: \.joinsPreviousLetter).endIndex
            result += String(rest[..<end]).precomposedStringWithCanonicalMapping
            rest = rest[end...]
        }
        return result
    }
}

extension Unicode.Scalar {
    /// What stands for this in a search, or nil if it stands for itself.
    fileprivate var folded: String? {
        switch value {
        case 0xE0...0xFF: return nil
        // Turkish pairs its two letters I otherwise than the rest of the world.
        case 0x130, 0x131: return "i"
        default: break
        }
        if steersDirection { return "" }
        if properties.isWhitespace { return " " }
        // The way through upper case joins the Greek σ and ς, and the German ß and ss.
        return properties.changesWhenLowercased || properties.changesWhenCaseFolded
            ? properties.lowercaseMapping.uppercased().lowercased() : nil
    }

    /// False if a text of such scalars has only one spelling. The dashes and quotes are spared the look-up.
    fileprivate var mayCompose: Bool {
        value >= 0x300 && !(0x2010...0x2030).contains(value)
            && (joinsPreviousLetter || (properties.changesWhenNFKCCaseFolded && !(0x400...0x52F).contains(value)))
    }

    /// An accent, a vowel sign, or the vowel or last consonant of a Korean syllable.
    fileprivate var joinsPreviousLetter: Bool {
        properties.isGraphemeExtend || (0x1160...0x11FF).contains(value)
            || ((0x900...0x1BFF).contains(value) && properties.generalCategory == .spacingMark)
    }
}
