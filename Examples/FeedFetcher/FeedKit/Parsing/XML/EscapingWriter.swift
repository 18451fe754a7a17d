/// Writes well-formed XML text from text that may hold anything.
struct EscapingWriter {
    private static let commonReferences: [StaticString] = ["lt;", "gt;", "amp;", "quot;"]

    private(set) var bytes: [UInt8] = []
    /// The entities that the document declares. The parser expands them, under its own limits.
    var entities: Set<String> = []
    private var repairs: Int = 0

    mutating func countRepair() throws {
        repairs += 1
        try Limit.repairs.check(repairs)
    }

    mutating func write(_ markup: String) { bytes += markup.utf8 }

    /// Puts each piece of markup at its offset in what has been written. Those at one offset keep their order.
    mutating func insert(_ pieces: [(offset: Int, markup: String)]) {
        guard !pieces.isEmpty else { return }
        var rest: ArraySlice<UInt8> = exchange(&bytes, with: [])[...]
        for (offset, markup): (Int, String) in pieces.sorted(by: { $0.offset < $1.offset }) {
            bytes += rest[..<offset]
            write(markup)
            rest = rest[offset...]
        }
        bytes += rest
    }

    /// Writes text in which `&` may start a reference. One that is unknown stays as the text that it is.
    mutating func writeText(_ text: ArraySlice<UInt8>) throws {
        var input: ByteScanner = ByteScanner(text)
        while let before: ArraySlice<UInt8> = input.take(through: "&") {
            writeLiteral(before)
            if let kept: StaticString = Self.commonReferences.first(where: { input.skip($0) }) {
                write("&" + kept.description)
            } else if let name: String = readDeclaredEntity(&input) {
                write("&\(name);")
            } else {
                try countRepair()
                writeLiteral(ArraySlice((CharacterReference.read(&input) ?? "&").utf8))
            }
        }
        writeLiteral(input.rest)
    }

    /// Writes text as it is, fit also for an attribute or an entity's value. Control characters go in disguise.
    mutating func writeLiteral(_ text: ArraySlice<UInt8>) {
        var input: ByteScanner = ByteScanner(text)
        while true {
            bytes += input.take {
                $0 >= .space && $0 != 0xEF && $0 != .ampersand && $0 != .lessThan && $0 != .greaterThan && $0 != .quote
                    && $0 != UInt8(ascii: "%")
            }
            if input.skip("\u{FFFE}") || input.skip("\u{FFFF}") { continue }
            switch input.next() {
            case nil: return
            case let byte? where byte == 0xEF || byte.isAny(of: "\t\n\r"): bytes.append(byte)
            case .ampersand?: write("&amp;")
            case .lessThan?: write("&lt;")
            case .greaterThan?: write("&gt;")
            case .quote?: write("&quot;")
            case let byte? where byte > .space: write("&#\(byte);")
            case let byte?: write(String(Unicode.Scalar(disguising: byte)))
            }
        }
    }

    private func readDeclaredEntity(_ input: inout ByteScanner) -> String? {
        guard !entities.isEmpty else { return nil }
        var ahead: ByteScanner = input
        let name: String = ahead.take(while: Self.isInName).string
        guard entities.contains(name), ahead.skip(";") else { return nil }
        input = ahead
        return name
    }

    static func isInName(_ byte: UInt8) -> Bool { byte.isLetter || byte.isDigit || byte.isAny(of: "_-.") }
}
