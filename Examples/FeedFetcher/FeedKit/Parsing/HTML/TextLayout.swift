/// Sets HTML as plain text, a token at a time.
struct TextLayout {
    private enum Role {
        case hidden, line, paragraph, preformatted
    }

    private static let roles: [String: Role] = Dictionary(
        uniqueKeysWithValues: ["script", "style", "title", "template", "svg"].map { ($0, Role.hidden) }
            + ["div", "li", "tr", "dt", "dd", "figcaption"].map { ($0, Role.line) }
            + "p h1 h2 h3 h4 h5 h6 ul ol dl table blockquote hr figure article section header footer nav aside main"
            .split(separator: " ").map { (String($0), Role.paragraph) } + [("pre", Role.preformatted)])

    private(set) var text: [UInt8] = []
    private var hiddenDepth: Int = 0
    private var preformattedDepth: Int = 0

    init(expecting size: Int) { text.reserveCapacity(size) }

    mutating func add(_ token: HTMLScanner.Token) {
        switch token {
        case .text(let bytes):
            if bytes.offset(of: .ampersand) != nil {
                add(CharacterReference.decodeAll(in: bytes.string).withoutControls.utf8)
            } else if hiddenDepth == 0, bytes.withUnsafeBufferPointer(Self.isSetAlready) {
                text += bytes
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

    /// True of most text: it starts with a word, and has single spaces. With no branch, the loop can be vectorised.
    private static func isSetAlready(_ bytes: UnsafeBufferPointer<UInt8>) -> Bool {
        guard let first: UInt8 = bytes.first, first > .space else { return false }
        var found: UInt8 = 0
        for index: Int in 1..<bytes.count {
            found |= (bytes[index] < .space ? 1 : 0) | (bytes[index] | bytes[index - 1] == .space ? 1 : 0)
        }
        return found == 0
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
        guard let role: Role = Self.roles[name] else { return }
        if role == .hidden { return hiddenDepth = max(0, hiddenDepth + step) }
        if role == .preformatted { preformattedDepth = max(0, preformattedDepth + step) }
        let breaks: Int = role == .line ? 1 : 2
        if text.last == .space { text.removeLast() }
        while !text.isEmpty && text.suffix(breaks).contains(where: { $0 != .newline }) { text.append(.newline) }
    }
}
