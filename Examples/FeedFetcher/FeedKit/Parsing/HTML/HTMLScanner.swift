/// Splits HTML into text and tags as a browser's tokenizer does. It pairs no tags, so it takes linear time whatever
/// the markup, which libxml2's HTML parser does not. It also knows where each value stands, so a link can be replaced.
struct HTMLScanner: Sequence, IteratorProtocol {
    enum Token {
        /// With its references not yet decoded.
        case text(ArraySlice<UInt8>)
        case start(StartTag)
        case end(String)
    }

    struct StartTag {
        /// In lower case, as are the names of the attributes.
        var name: String
        /// Each value is a slice of the input, as written.
        var attributes: [(name: String, value: ArraySlice<UInt8>)] = []
        var isEmpty: Bool = false

        /// An attribute's decoded value as one line, or nil if it is absent or blank.
        subscript(name: String) -> String? {
            attributes.first { $0.name == name }.flatMap {
                CharacterReference.decodeAll(in: $0.value.string).singleLine
            }
        }
    }

    /// Elements in which a bracket starts no tag.
    private static let rawTextElements: [String] = ["script", "style", "textarea"]

    private var input: ByteScanner
    private var openRawTextElement: String?

    init(_ bytes: ArraySlice<UInt8>) { input = ByteScanner(bytes) }
    init(_ html: String) { input = ByteScanner(html) }

    mutating func next() -> Token? {
        if let name: String = openRawTextElement.take() { return .text(readRawText(of: name)) }
        while input.peek != nil {
            let start: ArraySlice<UInt8> = input.rest
            guard input.skip("<") else { return .text(input.take(upTo: .lessThan)) }
            if input.skip("!--") {
                if !input.skip(">") && input.take(through: "-->") == nil { return nil }
            } else if input.skip("![cdata[") {
                if let text: ArraySlice<UInt8> = input.take(through: "]]>") { return .text(text) }
                return .text(input.take { _ in true })
            } else if input.skip("!") || input.skip("?") {
                if input.take(through: ">") == nil { return nil }
            } else {
                let isEnd: Bool = input.skip("/")
                guard input.peek?.isLetter == true else { return .text(start.prefix(isEnd ? 2 : 1)) }
                // A tag that never ends was text after all, as in "x<y".
                guard let tag: StartTag = readTag() else { return .text(start) }
                if !isEnd && !tag.isEmpty && Self.rawTextElements.contains(tag.name) { openRawTextElement = tag.name }
                return isEnd ? .end(tag.name) : .start(tag)
            }
        }
        return nil
    }

    /// Returns nil at the end of the input.
    private mutating func readTag() -> StartTag? {
        var tag: StartTag = StartTag(name: readName())
        while true {
            tag.isEmpty = input.take { $0 <= .space || $0 == .slash }.last == .slash
            if input.skip(">") { return tag }
            guard input.peek != nil else { return nil }
            let name: String = readName()
            input.skipSpace()
            guard input.skip("=") else { continue }
            let value: ArraySlice<UInt8> = readValue()
            if tag.attributes.count < Limit.attributes.maximum { tag.attributes.append((name, value)) }
        }
    }

    private mutating func readName() -> String {
        let name: ArraySlice<UInt8> = input.take { $0 > .space && $0 != .slash && $0 != .greaterThan && $0 != .equals }
        return name.allSatisfy { $0 == $0.lowercased } ? name.string : name.string.lowercased()
    }

    private mutating func readValue() -> ArraySlice<UInt8> {
        input.skipSpace()
        guard let quote: UInt8 = input.peek, quote == .quote || quote == .apostrophe else {
            return input.take { $0 > .space && $0 != .greaterThan }
        }
        input.advance()
        defer { input.advance() }
        return input.take { $0 != quote }
    }

    private mutating func readRawText(of name: String) -> ArraySlice<UInt8> {
        let start: ArraySlice<UInt8> = input.rest
        while input.take(through: "</") != nil {
            guard input.rest.prefix(name.utf8.count).lazy.map(\.lowercased).elementsEqual(name.utf8) else { continue }
            input.advance(by: -2)
            return start.dropLast(input.rest.count)
        }
        input.advance(by: input.rest.count)
        return start
    }
}
