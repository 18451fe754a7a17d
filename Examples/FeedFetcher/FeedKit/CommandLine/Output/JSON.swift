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
        for scalar: Unicode.Scalar in text.unicodeScalars {
            switch scalar {
            case "\"", "\\": bytes += [.backslash, UInt8(scalar.value)]
            case "\n": bytes += #"\n"#.utf8
            case " "..."~": bytes.append(UInt8(scalar.value))
            case _ where scalar.value < 0xA0 || scalar.steersDirection:
                bytes += (#"\u"# + String(0x10000 + scalar.value, radix: 16).dropFirst()).utf8
            default: bytes += scalar.utf8
            }
        }
        bytes.append(.quote)
        return bytes[...].string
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
