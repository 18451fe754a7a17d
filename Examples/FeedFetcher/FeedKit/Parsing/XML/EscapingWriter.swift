/// Writes well-formed XML text from text that may hold anything.
struct EscapingWriter {
    private static let commonReferences: [StaticString] = ["lt;", "gt;", "amp;", "quot;"]

    private(set) var bytes: [UInt8] = []
    private var entities: [String: ArraySlice<UInt8>] = [:]
    private var expandedBytes: Int = 0
    private var repairs: Int = 0

    mutating func countRepair() throws {
        repairs += 1
        try Limit.repairs.check(repairs)
    }

    mutating func write(_ markup: String) { bytes += markup.utf8 }

    /// Writes text in which `&` may start a reference. One that is unknown stays as the text that it is.
    mutating func writeText(_ text: ArraySlice<UInt8>, depth: Int = 0) throws {
        var input: ByteScanner = ByteScanner(text)
        while let before: ArraySlice<UInt8> = input.take(through: "&") {
            writeLiteral(before)
            if let kept: StaticString = Self.commonReferences.first(where: { input.skip($0) }) {
                write("&" + kept.description)
            } else if let value: ArraySlice<UInt8> = readDeclaredEntity(&input) {
                expandedBytes += value.count + 1
                try Limit.entityBytes.check(expandedBytes)
                try Limit.depth.check(depth)
                try writeText(value, depth: depth + 1)
            } else {
                try countRepair()
                writeLiteral(ArraySlice((CharacterReference.read(&input) ?? "&").utf8))
            }
        }
        writeLiteral(input.rest)
    }

    /// Writes text as it is, less the characters that XML forbids.
    mutating func writeLiteral(_ text: ArraySlice<UInt8>) {
        var input: ByteScanner = ByteScanner(text)
        while true {
            bytes += input.take {
                $0 >= .space && $0 != 0xEF && $0 != .ampersand && $0 != .lessThan && $0 != .greaterThan && $0 != .quote
            }
            if input.skip("\u{FFFE}") || input.skip("\u{FFFF}") { continue }
            switch input.next() {
            case nil: return
            case let byte? where byte == 0xEF || byte.isAny(of: "\t\n\r"): bytes.append(byte)
            case let byte? where byte > .space: write("&#\(byte);")
            default: break
            }
        }
    }

    /// Reads what follows `<!ENTITY`. Only a value given in place counts: one that names a file or URL is ignored.
    mutating func declareEntity(from input: inout ByteScanner) {
        input.skipSpace()
        let name: String = input.take(while: Self.isInName).string
        input.skipSpace()
        guard !name.isEmpty, let quote: UInt8 = input.peek, quote == .quote || quote == .apostrophe else { return }
        input.advance()
        let value: ArraySlice<UInt8> = input.take { $0 != quote }
        entities[name] = entities[name] ?? value
    }

    private func readDeclaredEntity(_ input: inout ByteScanner) -> ArraySlice<UInt8>? {
        var ahead: ByteScanner = input
        guard !entities.isEmpty, let value: ArraySlice<UInt8> = entities[ahead.take(while: Self.isInName).string],
            ahead.skip(";")
        else { return nil }
        input = ahead
        return value
    }

    private static func isInName(_ byte: UInt8) -> Bool { byte.isLetter || byte.isDigit || byte.isAny(of: "_-.") }
}
