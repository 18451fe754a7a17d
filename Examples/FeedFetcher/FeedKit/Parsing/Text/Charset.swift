import Glibc

/// Chooses the encoding of a document, whose labels may be wrong or missing, and has iconv decode it.
enum Charset {
    /// Returns valid UTF-8. A byte order mark may remain, as U+FEFF.
    static func decode(_ bytes: [UInt8], contentType: String?) -> [UInt8] {
        if let wide: String = signatures.first(where: { bytes.starts(with: $0.bytes) })?.name {
            return convert(bytes, from: wide)?.text ?? []
        }
        // Other encodings are almost never valid UTF-8 by chance, except the 7-bit ones that shift with ESC.
        let isUTF8: Bool = bytes.withUnsafeBufferPointer(isValidUTF8)
        if isUTF8 && bytes[...].offset(of: "\u{1B}$") == nil { return bytes }

        let labels: [String] = [
            contentType.flatMap { label(after: "charset", in: ByteScanner($0)) }, declared(in: bytes),
        ]
        .compactMap { $0 }.filter { !isUTF8 || $0.contains("2022") }
        let readings: [Reading] = labels.filter { !isDefault($0) }.compactMap {
            convert(bytes, from: supersets[$0] ?? $0)
        }
        if let best: Reading = readings.min(by: { $0.faults < $1.faults }) { return best.text }
        if isUTF8 { return bytes }

        // UTF-8 with a few pasted bytes has more good sequences than bad ones. Western text has the reverse.
        guard let mixed: Reading = convert(bytes, from: "UTF-8") else { return [] }
        let goodSequences: Int = mixed.text.count { $0 >= 0xC0 } - mixed.faults
        let text: [UInt8] = goodSequences >= mixed.faults ? mixed.text : convert(bytes, from: "CP1252")?.text ?? []
        return Array(text[...].string.utf8)
    }

    /// What a byte above 127 means in windows-1252, and U+FFFD for the five that mean nothing.
    static func western(_ byte: UInt8) -> String { upperHalf[Int(byte) - 0x80] }

    /// The standard library's check goes a byte at a time, so it is given only the blocks that need it.
    private static func isValidUTF8(_ bytes: UnsafeBufferPointer<UInt8>) -> Bool {
        var start: Int = 0
        while start < bytes.count {
            var end: Int = min(start + 129, bytes.count)
            while end < bytes.count, bytes[end] & 0xC0 == 0x80 { end += 1 }
            let block: UnsafeBufferPointer<UInt8> = UnsafeBufferPointer(rebasing: bytes[start..<end])
            guard hasOnlyShortCharacters(block) || (try? UTF8Span(validating: block.span)) != nil else { return false }
            start = end
        }
        return true
    }

    /// Whether each character has one byte or two, as in Latin, Greek, Cyrillic, Hebrew and Arabic letters. With no
    /// branch in it, the compiler can vectorise the loop.
    private static func hasOnlyShortCharacters(_ bytes: UnsafeBufferPointer<UInt8>) -> Bool {
        guard let first: UInt8 = bytes.first, first & 0xC0 != 0x80, bytes[bytes.count - 1] < 0xC0 else { return false }
        var faults: UInt8 = 0
        for index: Int in 1..<bytes.count {
            let (before, byte): (UInt8, UInt8) = (bytes[index - 1], bytes[index])
            let (leads, follows): (UInt8, UInt8) = (before >= 0xC0 ? 1 : 0, byte & 0xC0 == 0x80 ? 1 : 0)
            faults |= (leads ^ follows) | (leads & (before &- 0xC2 > 0xDF - 0xC2 ? 1 : 0))
        }
        return faults == 0
    }

    private static let upperHalf: [String] = (UInt8(0x80)...0xFF).map {
        convert([$0], from: "CP1252")?.text[...].string ?? "\u{FFFD}"
    }

    private static let signatures: [(bytes: [UInt8], name: String)] = [
        ([0xFF, 0xFE, 0, 0], "UTF-32LE"), ([0, 0, 0xFE, 0xFF], "UTF-32BE"), ([0x3C, 0, 0, 0], "UTF-32LE"),
        ([0, 0, 0, 0x3C], "UTF-32BE"), ([0xFF, 0xFE], "UTF-16LE"), ([0xFE, 0xFF], "UTF-16BE"), ([0x3C, 0], "UTF-16LE"),
        ([0, 0x3C], "UTF-16BE"), ([0x7B, 0], "UTF-16LE"), ([0, 0x7B], "UTF-16BE"),
    ]

    /// Authors who name these use the vendor's extension of them, so browsers read them this way too.
    private static let supersets: [String: String] = [
        "gb2312": "GB18030", "gbk": "GB18030", "x-gbk": "GB18030", "shift_jis": "CP932", "shift-jis": "CP932",
        "sjis": "CP932", "x-sjis": "CP932", "euc-kr": "CP949", "ks_c_5601-1987": "CP949", "iso-8859-9": "CP1254",
        "tis-620": "CP874", "iso-8859-11": "CP874", "windows-874": "CP874", "iso-8859-8-i": "ISO-8859-8",
        "win-1251": "CP1251",
    ]

    /// Labels that tools write unasked. They yield to any other label, and then to the bytes.
    private static func isDefault(_ label: String) -> Bool {
        let name: String = label.filter { $0.isLetter || $0.isNumber }
        return ["utf", "ucs", "unicode"].contains(where: name.hasPrefix)
            || ["iso88591", "latin1", "ascii", "usascii"].contains(name)
    }

    /// The label in an XML declaration, or else in a web page's meta element.
    private static func declared(in bytes: [UInt8]) -> String? {
        var head: ByteScanner = ByteScanner(bytes.prefix(2048).map(\.lowercased)[...])
        if head.take(through: "<?xml") != nil, let declaration: ArraySlice<UInt8> = head.take(through: ">") {
            return label(after: "encoding", in: ByteScanner(declaration))
        }
        return head.take(through: "<meta") == nil ? nil : label(after: "charset", in: head)
    }

    private static func label(after key: String, in text: ByteScanner) -> String? {
        var input: ByteScanner = ByteScanner(text.rest.map(\.lowercased)[...])
        guard input.take(through: key) != nil else { return nil }
        input.take { $0.isAny(of: " \t\r\n=\"'") }
        return input.take { $0.isLetter || $0.isDigit || $0.isAny(of: "-_") }.string.trimmed
    }

    private struct Reading {
        var text: [UInt8] = []
        /// How many bytes made no sense in the encoding.
        var faults: Int = 0
    }

    /// Returns nil for an encoding that iconv does not know.
    private static func convert(_ bytes: [UInt8], from encoding: String) -> Reading? {
        guard let converter: iconv_t = iconv_open("UTF-8", encoding), Int(bitPattern: converter) != -1 else {
            return nil
        }
        defer { iconv_close(converter) }
        let block: UnsafeMutableBufferPointer<CChar> = .allocate(capacity: 16_384)
        defer { block.deallocate() }
        let unitSize: Int = encoding.hasPrefix("UTF-32") ? 4 : encoding.hasPrefix("UTF-16") ? 2 : 1
        var reading: Reading = Reading()
        bytes.withUnsafeBytes { (source: UnsafeRawBufferPointer) in
            var remaining: Int = source.count
            while remaining > 0 {
                // iconv only reads its input, although its signature does not say so.
                var input: UnsafeMutablePointer<CChar>? = UnsafeMutablePointer(
                    mutating: source.baseAddress?.assumingMemoryBound(to: CChar.self).advanced(
                        by: source.count - remaining))
                var output: UnsafeMutablePointer<CChar>? = block.baseAddress
                var room: Int = block.count
                let failed: Bool = iconv(converter, &input, &remaining, &output, &room) == -1 && errno != E2BIG
                reading.text += UnsafeRawBufferPointer(start: block.baseAddress, count: block.count - room)
                guard failed, remaining > 0 else { continue }
                let stray: UInt8 = source[source.count - remaining]
                reading.text += (encoding == "UTF-8" && stray >= 0x80 ? western(stray) : "\u{FFFD}").utf8
                reading.faults += 1
                remaining -= unitSize
            }
        }
        return reading
    }
}
