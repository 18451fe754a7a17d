import CLibXML2

/// Conversions between HTML and plain text.
package enum HTML {
    /// What a reader would see: paragraphs and list items on lines of their own, and no scripts or control characters.
    package static func plainText(_ html: String) -> String {
        XMLReader.prepareLibrary()
        var handler: htmlSAXHandler = htmlSAXHandler()
        handler.startElement = { Layout.from($0).open($1.map { String(cString: $0) } ?? "", attributes: $2) }
        handler.endElement = { Layout.from($0).close($1.map { String(cString: $0) } ?? "") }
        handler.characters = { Layout.from($0).add(UnsafeBufferPointer(start: $1, count: Int($2))) }
        handler.ignorableWhitespace = handler.characters

        let layout: Layout = Layout()
        let source: String = "<body>" + escapingStrayBrackets(in: html.printable)
        guard let parser: htmlParserCtxtPtr = htmlNewParserCtxt() else { return "" }
        defer { htmlFreeParserCtxt(parser) }
        parser.pointee.sax.pointee = handler
        parser.pointee.userData = Unmanaged.passUnretained(layout).toOpaque()
        let options: [htmlParserOption] = [
            HTML_PARSE_NOERROR, HTML_PARSE_NOWARNING, HTML_PARSE_NONET, HTML_PARSE_IGNORE_ENC,
        ]
        withExtendedLifetime(layout) {
            xmlFreeDoc(
                htmlCtxtReadMemory(
                    parser, source, Int32(clamping: source.utf8.count), nil, "UTF-8",
                    options.reduce(0) { $0 | Int32($1.rawValue) }))
        }
        return layout.text[...].string.printable.trimmed ?? ""
    }

    /// The HTML parser can take quadratic time, and titles are read unattended, so it gets only so much of one.
    static func titleText(_ html: String) -> String { plainText(String(html.unicodeScalars.prefix(Limit.lineLength))) }

    /// RSS never says whether a title is HTML. "<b>New</b>" evidently is, and "The <b> element" is not.
    static func plainTitle(_ title: String) -> String {
        guard title.utf8.contains(where: { $0 == .lessThan || $0 == .ampersand }) else { return title }
        return closesAnElement(title) ? titleText(title) : CharacterReference.decodeAll(in: title)
    }

    /// The sign of HTML in a text that does not say what it is.
    static func closesAnElement(_ text: String) -> Bool {
        var input: ByteScanner = ByteScanner(text)
        while input.take(through: "</") != nil {
            if textElements.contains(input.take(while: \.isLetter).string.lowercased()), input.skip(">") { return true }
        }
        return false
    }

    static func fromPlainText(_ text: String) -> String {
        let lines: [Substring.UTF8View] = text.escapedForMarkup.utf8.split(
            separator: .newline, omittingEmptySubsequences: false)
        return lines.map { String(Substring($0)) }.joined(separator: "<br>")
    }

    static func isElement(_ name: String) -> Bool { htmlTagLookup(name) != nil }

    /// Elements that never have content. `link` and `source` are left out because feeds have their own.
    static let voidElements: Set<String> = ["area", "br", "col", "embed", "hr", "img", "input", "meta", "param", "wbr"]

    private static let textElements: Set<String> = [
        "a", "abbr", "b", "cite", "code", "del", "em", "font", "i", "mark", "p", "s", "small", "span", "strong", "sub",
        "sup", "u",
    ]

    /// Some versions of libxml2 lose the text after the bracket in "1 < 2".
    private static func escapingStrayBrackets(in html: String) -> String {
        var input: ByteScanner = ByteScanner(html)
        var output: [UInt8] = []
        while let before: ArraySlice<UInt8> = input.take(through: "<") {
            output += before
            output += (input.peek.map { $0.isLetter || $0.isAny(of: "/!?") } == true ? "<" : "&lt;").utf8
        }
        return (output + input.rest)[...].string
    }
}

/// Sets text as the HTML parser's events arrive.
private final class Layout {
    private static let hidden: Set<String> = ["script", "style", "title", "template", "svg"]
    private static let lines: Set<String> = ["div", "li", "tr", "dt", "dd", "figcaption"]
    private static let paragraphs: Set<String> = [
        "p", "h1", "h2", "h3", "h4", "h5", "h6", "ul", "ol", "dl", "table", "blockquote", "pre", "hr", "figure",
        "article", "section", "header", "footer", "nav", "aside", "main",
    ]

    private(set) var text: [UInt8] = []
    private var hiddenDepth: Int = 0
    private var preformattedDepth: Int = 0

    /// `HTML.plainText` keeps the layout alive while it parses.
    static func from(_ context: UnsafeMutableRawPointer?) -> Layout {
        Unmanaged<Layout>.fromOpaque(context!).takeUnretainedValue()
    }

    func open(_ name: String, attributes: UnsafeMutablePointer<UnsafePointer<xmlChar>?>?) {
        cross(name, step: 1)
        switch name {
        case "br": text.append(.newline)
        case "li": add("- ".utf8)
        case "td", "th": add(" ".utf8)
        case "img":
            // Names and values alternate, up to a null name.
            var pair: UnsafeMutablePointer<UnsafePointer<xmlChar>?>? = attributes
            while let key: UnsafePointer<xmlChar> = pair?[0] {
                if String(cString: key) == "alt", let alt: String = pair?[1].flatMap({ String(cString: $0).trimmed }) {
                    add("[\(alt)]".utf8)
                }
                pair = pair?.advanced(by: 2)
            }
        default: break
        }
    }

    func close(_ name: String) { cross(name, step: -1) }

    func add(_ bytes: some Sequence<UInt8>) {
        guard hiddenDepth <= 0 else { return }
        for byte: UInt8 in bytes {
            if byte > .space || preformattedDepth > 0 {
                text.append(byte)
            } else if let last: UInt8 = text.last, last > .space {
                text.append(.space)
            }
        }
    }

    private func cross(_ name: String, step: Int) {
        if Self.hidden.contains(name) { hiddenDepth += step }
        if name == "pre" { preformattedDepth += step }
        let breaks: Int = Self.paragraphs.contains(name) ? 2 : Self.lines.contains(name) ? 1 : 0
        guard breaks > 0 else { return }
        if text.last == .space { text.removeLast() }
        while !text.isEmpty && text.suffix(breaks).contains(where: { $0 != .newline }) { text.append(.newline) }
    }
}
