import Glibc

/// Control characters, which a terminal would obey.
extension String {
    /// With no control characters but tab and newline. An escape sequence goes whole.
    var withoutControls: String {
        guard mayHoldControls else { return self }
        var result: UnicodeScalarView = UnicodeScalarView()
        var rest: ArraySlice<Unicode.Scalar> = unicodeScalars.map(\.undisguised)[...]
        while let scalar: Unicode.Scalar = rest.popFirst() {
            switch scalar.value {
            case 0x0D: if rest.first != "\n" { result.append("\n") }
            case 0x09, 0x0A: result.append(scalar)
            case 0x1B: rest.skipEscapeSequence()
            // The short form of "ESC [", but without a number after it, more likely the › of windows-1252.
            case 0x9B where rest.first?.isASCIIDigit == true && rest.skipControlSequence(): break
            case 0..<0x20, 0x7F, 0x81, 0x8D, 0x8F, 0x90, 0x9D, 0xFEFF, 0xFFFE, 0xFFFF: break
            // The rest of this block is windows-1252 punctuation that was converted as Latin-1, as in `&#146;`.
            case 0x80..<0xA0: result += Charset.western(UInt8(scalar.value)).unicodeScalars
            default: result.append(scalar)
            }
        }
        return String(result)
    }

    /// Safe on a terminal: also without the characters that reorder a line, and so can make it say something else.
    var printable: String {
        let text: String = withoutControls
        guard text.has(0xE2) || text.has(0xD8) else { return text }
        return String(text.unicodeScalars.filter { !$0.steersDirection })
    }

    func has(_ byte: UInt8) -> Bool {
        var text: String = self
        return text.withUTF8 { !$0.isEmpty && memchr($0.baseAddress!, Int32(byte), $0.count) != nil }
    }

    /// Every item's content passes through here, so the loop has no branch and the compiler can vectorise it.
    private var mayHoldControls: Bool {
        var text: String = self
        return text.withUTF8 { (bytes: UnsafeBufferPointer<UInt8>) in
            var found: UInt8 = 0
            for byte: UInt8 in bytes {
                let isControl: UInt8 = (byte < 0x20 ? 1 : 0) & (byte &- 0x09 > 1 ? 1 : 0)
                found |= isControl | (byte == 0x7F ? 1 : 0) | (byte == 0xC2 ? 1 : 0) | (byte == 0xEF ? 1 : 0)
            }
            return found != 0
        }
    }
}

extension Unicode.Scalar {
    /// Unicode sets 32 characters aside for a program's own use. They carry the 32 controls through the XML and JSON
    /// parsers, which would refuse them, so that `withoutControls` still sees where an escape sequence starts.
    private static let disguises: Range<UInt32> = 0xFDD0..<0xFDF0

    init(disguising control: UInt8) { self.init(Self.disguises.lowerBound + UInt32(control))! }

    fileprivate var undisguised: Unicode.Scalar {
        Self.disguises.contains(value) ? Unicode.Scalar(UInt8(value - Self.disguises.lowerBound)) : self
    }

    /// The marks, embeddings, overrides and isolates of bidirectional text, and the separators that end their reach.
    var steersDirection: Bool {
        switch value {
        case 0x061C, 0x200E, 0x200F, 0x2028...0x202E, 0x2066...0x206F: true
        default: false
        }
    }
}

/// The grammar is ECMA-48's. A sequence that is not complete is left as text.
extension ArraySlice<Unicode.Scalar> {
    /// Looking no further than this keeps a text of unfinished sequences linear.
    private static let longestSequence: Int = 512

    /// Moves past what follows an ESC.
    fileprivate mutating func skipEscapeSequence() {
        var ahead: ArraySlice<Unicode.Scalar> = dropFirst()
        switch first {
        case "["?: if ahead.skipControlSequence() { self = ahead }
        case "]"?, "P"?, "X"?, "^"?, "_"?:
            // A string, such as a window's title, runs to a BEL or to the ESC of "ESC \".
            let end: Int? = ahead.prefix(Self.longestSequence).firstIndex { $0.value < 0x20 || $0.value == 0x9C }
            if let end, self[end].value == 0x1B { return self = self[end...] }
            if let end, [0x07, 0x9C].contains(self[end].value) { self = self[(end + 1)...] }
        case "("?, ")"?, "#"?, "%"?: self = ahead.dropFirst(ahead.first?.isASCII == true ? 1 : 0)
        // Any letter may end a sequence too, but after a stray ESC it is more likely the start of a word.
        case "\\"?, "7"?, "8"?, "="?, "\u{9B}"?: self = ahead
        case "c"?: if ahead.first?.isInWord != true { self = ahead }
        default: break
        }
    }

    /// Moves past the parameters and the final letter that follow "ESC [".
    fileprivate mutating func skipControlSequence() -> Bool {
        guard let end: Int = prefix(Self.longestSequence).firstIndex(where: { !(0x21...0x3F).contains($0.value) }),
            (0x40...0x7E).contains(self[end].value)
        else { return false }
        self = self[(end + 1)...]
        return true
    }
}
