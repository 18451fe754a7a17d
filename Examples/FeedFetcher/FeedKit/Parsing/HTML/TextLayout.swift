/// Sets HTML as plain text, a token at a time.
struct TextLayout {
    private static let hidden: Set<String> = ["script", "style", "title", "template", "svg"]
    private static let lines: Set<String> = ["div", "li", "tr", "dt", "dd", "figcaption"]
    private static let paragraphs: Set<String> = [
        "p", "h1", "h2", "h3", "h4", "h5", "h6", "ul", "ol", "dl", "table", "blockquote", "pre", "hr", "figure",
        "article", "section", "header", "footer", "nav", "aside", "main",
    ]

    private(set) var text: [UInt8] = []
    private var hiddenDepth: Int = 0
    private var preformattedDepth: Int = 0

    mutating func add(_ token: HTMLScanner.Token) {
        switch token {
        case .text(let bytes):
            if bytes.contains(.ampersand) {
                add(CharacterReference.decodeAll(in: bytes.string).withoutControls.utf8)
            } else {
                add(bytes)
            }
        case .end(let name): cross(name, step: -1)
        case .start(let tag):
            cross(tag.name, step: tag.isEmpty ? 0 : 1)
            switch tag.name {
            case "br": if hiddenDepth == 0 { text.append(.newline) }
            case "li": add("- ".utf8)
            case "td", "th": add(" ".utf8)
            case "img": if let alt: String = tag["alt"] { add("[\(alt)]".utf8) }
            default: break
            }
        }
    }

    private mutating func add(_ bytes: some Sequence<UInt8>) {
        guard hiddenDepth == 0 else { return }
        for byte: UInt8 in bytes {
            if byte > .space || preformattedDepth > 0 {
                text.append(byte)
            } else if let last: UInt8 = text.last, last > .space {
                text.append(.space)
            }
        }
    }

    private mutating func cross(_ name: String, step: Int) {
        if Self.hidden.contains(name) { hiddenDepth = max(0, hiddenDepth + step) }
        if name == "pre" { preformattedDepth = max(0, preformattedDepth + step) }
        let breaks: Int = Self.paragraphs.contains(name) ? 2 : Self.lines.contains(name) ? 1 : 0
        guard breaks > 0 else { return }
        if text.last == .space { text.removeLast() }
        while !text.isEmpty && text.suffix(breaks).contains(where: { $0 != .newline }) { text.append(.newline) }
    }
}
