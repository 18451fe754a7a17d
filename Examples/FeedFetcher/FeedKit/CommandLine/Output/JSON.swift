/// JSON to print. Unlike Foundation's writers it keeps fields in order, writes null for what is
/// absent, and escapes every character that a terminal might obey.
enum JSON: CustomStringConvertible {
    case text(String?)
    case number(Int?)
    case flag(Bool)
    case list([JSON])
    case object([(String, JSON)]?)

    var description: String {
        switch self {
        case .text(let text?): Self.quoted(text)
        case .number(let number?): String(number)
        case .flag(let flag): String(flag)
        case .list(let values): "[" + values.map(\.description).joined(separator: ", ") + "]"
        case .object(let fields?): "{" + fields.map { "\"\($0)\": \($1.description)" }.joined(separator: ", ") + "}"
        case .text(nil), .number(nil), .object(nil): "null"
        }
    }

    /// An array with an element on each line.
    static func lines(_ values: [JSON]) -> [String] {
        ["["] + values.indices.map { "  " + values[$0].description + ($0 < values.count - 1 ? "," : "") } + ["]"]
    }

    private static func quoted(_ text: String) -> String {
        var bytes: [UInt8] = [.quote]
        for byte: UInt8 in text.utf8 {
            switch byte {
            case .quote, .backslash: bytes += [.backslash, byte]
            case .newline: bytes += #"\n"#.utf8
            case 0..<0x20, 0x7F: bytes += escape(byte)
            // U+0080 to U+009F, which UTF-8 spells as 0xC2 and then the code itself.
            case 0x80..<0xA0 where bytes.last == 0xC2: bytes.replaceSubrange((bytes.count - 1)..., with: escape(byte))
            default: bytes.append(byte)
            }
        }
        bytes.append(.quote)
        return bytes[...].string
    }

    private static func escape(_ code: UInt8) -> String.UTF8View {
        (#"\u00"# + (code < 0x10 ? "0" : "") + String(code, radix: 16)).utf8
    }
}

extension Entry {
    /// All but the id, which `parse` and `items` name differently.
    var jsonFields: [(String, JSON)] {
        [
            ("title", .text(title)), ("link", .text(link)), ("published", .text(published?.description)),
            ("author", .text(author)), ("categories", .list(categories.map(JSON.text))),
            (
                "enclosure",
                .object(
                    enclosure.map {
                        [("url", .text($0.url)), ("type", .text($0.type)), ("length", .number($0.length))]
                    })
            ),
            ("content", .text(content)),
        ]
    }
}
