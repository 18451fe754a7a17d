import Glibc

/// A long stretch of a UTF-8 document that looks like text. Only the parser can tell whether it is: the same bytes may
/// stand in a comment.
///
/// libxml2 reads CDATA a byte at a time, twice, and other text a character at a time once one is not ASCII. That is
/// most of its work on a document whose bulk is text, so ``XMLPushParser`` takes such stretches past it.
struct XMLLongText {
    /// A guess at the length from which that saves more than the extra call to libxml2 costs.
    private static let shortest: Int = 128

    /// Its offset in the document, which is just after a tag or after `<![CDATA[`.
    let start: Int
    let isCDATA: Bool
    private let bytes: UnsafeBufferPointer<UInt8>

    /// The first one from `position` on that needs no judgement from libxml2.
    static func first(in document: UnsafeBufferPointer<UInt8>, from position: Int) -> XMLLongText? {
        var next: Int? = document.offset(of: "<", from: position)
        while let tag: Int = next {
            let isCDATA: Bool = document.has("<![CDATA[", at: tag)
            guard let end: Int = document.offset(of: isCDATA ? "]]>" : "<", from: tag + 1) else { return nil }
            next = isCDATA ? document.offset(of: "<", from: end) : end
            guard end - tag > shortest else { continue }
            let whole: UnsafeBufferPointer<UInt8> = UnsafeBufferPointer(rebasing: document[..<end])
            let start: Int = isCDATA ? tag + "<![CDATA[".utf8.count : (whole.offset(of: ">", from: tag) ?? end) + 1
            guard end - start >= shortest, isPlain(UnsafeBufferPointer(rebasing: whole[(start - 1)...])) else {
                continue
            }
            return XMLLongText(start: start, isCDATA: isCDATA, bytes: UnsafeBufferPointer(rebasing: whole[start...]))
        }
        return nil
    }

    /// Hands over the characters, up to any reference but XML's own five. Returns the bytes that this has used.
    func read(_ add: (UnsafeBufferPointer<UInt8>) -> Void) -> UnsafeBufferPointer<UInt8> {
        guard !isCDATA, bytes.offset(of: "&", from: 0) != nil else {
            add(bytes)
            return bytes
        }
        return withUnsafeTemporaryAllocation(of: UInt8.self, capacity: bytes.count) {
            (text: UnsafeMutableBufferPointer<UInt8>) in
            var (used, length): (Int, Int) = (0, 0)
            while true {
                let end: Int = bytes.offset(of: "&", from: used) ?? bytes.count
                memcpy(text.baseAddress! + length, bytes.baseAddress! + used, end - used)
                (used, length) = (end, length + end - used)
                guard let (size, meaning): (Int, Unicode.Scalar) = reference(at: used) else { break }
                text[length] = UInt8(ascii: meaning)
                (used, length) = (used + size, length + 1)
            }
            add(UnsafeBufferPointer(rebasing: text[..<length]))
            return UnsafeBufferPointer(rebasing: bytes[..<used])
        }
    }

    private func reference(at position: Int) -> (size: Int, meaning: Unicode.Scalar)? {
        if bytes.has("&lt;", at: position) { return (4, "<") }
        if bytes.has("&gt;", at: position) { return (4, ">") }
        if bytes.has("&amp;", at: position) { return (5, "&") }
        if bytes.has("&quot;", at: position) { return (6, "\"") }
        return bytes.has("&apos;", at: position) ? (6, "'") : nil
    }

    /// False if, after the first byte, there may be something that XML forbids or rewrites: a control character other
    /// than tab and newline, `]]>`, or U+FFFE or U+FFFF, which start with EF BF. The loop has no branch, and this form
    /// of it is one that the compiler vectorises.
    private static func isPlain(_ bytes: UnsafeBufferPointer<UInt8>) -> Bool {
        guard bytes.count > 1 else { return false }
        var found: UInt8 = 0
        for index: Int in 1..<bytes.count {
            let (before, byte): (UInt8, UInt8) = (bytes[index - 1], bytes[index])
            let isControl: UInt8 = (byte < 0x20 ? 1 : 0) & (byte &- 0x09 > 1 ? 1 : 0)
            let startsNonCharacter: UInt8 = (before ^ 0xEF) | (byte ^ 0xBF) == 0 ? 1 : 0
            let closesCDATA: UInt8 = (before ^ 0x5D) | (byte ^ 0x3E) == 0 ? 1 : 0
            found |= isControl | startsNonCharacter | closesCDATA
        }
        return found == 0
    }
}

extension UnsafeBufferPointer<UInt8> {
    var newlineCount: Int {
        var (lines, position): (Int, Int) = (0, 0)
        while let newline: Int = offset(of: "\n", from: position) { (lines, position) = (lines + 1, newline + 1) }
        return lines
    }

    @inline(__always)
    fileprivate func has(_ word: StaticString, at position: Int) -> Bool {
        count - position >= word.utf8CodeUnitCount
            && memcmp(baseAddress! + position, word.utf8Start, word.utf8CodeUnitCount) == 0
    }

    @inline(__always)
    fileprivate func offset(of word: StaticString, from start: Int) -> Int? {
        var position: Int = start
        while position < count,
            let found: UnsafeMutableRawPointer = memchr(
                baseAddress! + position, Int32(word.utf8Start[0]), count - position)
        {
            position = UnsafeRawPointer(found) - UnsafeRawPointer(baseAddress!)
            if word.utf8CodeUnitCount == 1 || has(word, at: position) { return position }
            position += 1
        }
        return nil
    }
}
