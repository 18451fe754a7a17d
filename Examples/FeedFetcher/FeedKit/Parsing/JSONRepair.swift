/// Mends what feed generators get wrong inside JSON strings, and refuses what is too deep or
/// too long before the decoder sees it.
enum JSONRepair {
    static func repair(_ text: ArraySlice<UInt8>) throws -> [UInt8] {
        var input: ByteScanner = ByteScanner(text)
        var output: [UInt8] = []
        output.reserveCapacity(text.count)
        var depth: Int = 0
        var values: Int = 0
        while let byte: UInt8 = input.next() {
            output.append(byte)
            switch byte {
            case .quote: try copyString(from: &input, to: &output)
            case UInt8(ascii: ","):
                values += 1
                try Limit.values.check(values)
            case UInt8(ascii: "{"), UInt8(ascii: "["):
                values += 1
                depth += 1
                try Limit.depth.check(depth)
            case UInt8(ascii: "}"), UInt8(ascii: "]"):
                depth -= 1
                if depth == 0 { return output }
            default: break
            }
        }
        throw ParseError.cutShort
    }

    private static func copyString(from input: inout ByteScanner, to output: inout [UInt8]) throws {
        while true {
            output += input.take { $0 >= .space && $0 != .quote && $0 != .backslash }
            switch input.next() {
            case nil: throw ParseError.cutShort
            case .quote?: return output.append(.quote)
            case .backslash?: copyEscape(from: &input, to: &output)
            case .newline?: output += #"\n"#.utf8
            case .tab?: output += #"\t"#.utf8
            case .carriageReturn?: break
            case let byte?: output += String(Unicode.Scalar(disguising: byte)).utf8
            }
        }
    }

    private static func copyEscape(from input: inout ByteScanner, to output: inout [UInt8]) {
        if let letter: UInt8 = input.peek, #""\/bfnrt"#.utf8.contains(letter) {
            input.advance()
            return output += [.backslash, letter]
        }
        guard let unit: UInt16 = codeUnit(&input) else {
            return output += input.peek == .apostrophe ? [] : [.backslash, .backslash]
        }
        var units: [UInt16] = [unit]
        var ahead: ByteScanner = input
        if UTF16.isLeadSurrogate(unit), ahead.skip("\\"), let trail: UInt16 = codeUnit(&ahead),
            UTF16.isTrailSurrogate(trail)
        {
            units.append(trail)
            input = ahead
        }
        // Half of a surrogate pair, left by cutting a text short, becomes U+FFFD here.
        for byte: UInt8 in String(decoding: units, as: UTF16.self).utf8 {
            switch byte {
            case .quote, .backslash: output += [.backslash, byte]
            case .newline: output += #"\n"#.utf8
            case .tab, .carriageReturn: output.append(.space)
            case ..<UInt8.space: output += String(Unicode.Scalar(disguising: byte)).utf8
            default: output.append(byte)
            }
        }
    }

    private static func codeUnit(_ input: inout ByteScanner) -> UInt16? {
        let digits: ArraySlice<UInt8> = input.rest.dropFirst().prefix(4)
        guard input.peek == UInt8(ascii: "u"), digits.count == 4, let unit: UInt16 = UInt16(digits.string, radix: 16)
        else { return nil }
        input.advance(by: 5)
        return unit
    }
}
