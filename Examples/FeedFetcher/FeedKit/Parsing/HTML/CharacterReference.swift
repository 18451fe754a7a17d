import CLibXML2

/// `&eacute;`, `&#233;` and `&#xE9;`, with the names that HTML defines.
enum CharacterReference {
    /// Reads the reference whose `&` was just taken. If there is none, the input stays where it was.
    static func read(_ input: inout ByteScanner) -> String? {
        var ahead: ByteScanner = input
        guard let value: UInt32 = codePoint(&ahead) else { return nil }
        input = ahead
        if let scalar: Unicode.Scalar = Unicode.Scalar(value) { return String(scalar) }
        // Generators that think in UTF-16 write an emoji as two references.
        guard let lead: UInt16 = UInt16(exactly: value), UTF16.isLeadSurrogate(lead), ahead.skip("&"),
            let trail: UInt16 = codePoint(&ahead).flatMap(UInt16.init(exactly:)), UTF16.isTrailSurrogate(trail)
        else { return "\u{FFFD}" }
        input = ahead
        return String(decoding: [lead, trail], as: UTF16.self)
    }

    /// Replaces the references whose meaning is `wanted`.
    static func decodeAll(in text: String, where wanted: (String) -> Bool = { _ in true }) -> String {
        var input: ByteScanner = ByteScanner(text)
        var output: [UInt8] = []
        while let before: ArraySlice<UInt8> = input.take(through: "&") {
            output += before
            var ahead: ByteScanner = input
            guard let meaning: String = read(&ahead), wanted(meaning) else {
                output.append(.ampersand)
                continue
            }
            output += meaning.utf8
            input = ahead
        }
        return (output + input.rest)[...].string
    }

    /// The semicolon is required, so that the `&copy=1` of a query string stays what it is.
    private static func codePoint(_ input: inout ByteScanner) -> UInt32? {
        let radix: Int? = input.skip("#x") ? 16 : input.skip("#") ? 10 : nil
        let name: String = input.take { $0.isLetter || $0.isDigit }.string
        guard !name.isEmpty, input.skip(";") else { return nil }
        if let radix { return UInt32(name, radix: radix) }
        return (htmlEntityLookup(name) ?? htmlEntityLookup(name.lowercased()))?.pointee.value
    }
}
