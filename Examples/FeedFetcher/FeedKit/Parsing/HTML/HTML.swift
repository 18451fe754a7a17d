import CLibXML2

/// Conversions between HTML and plain text.
package enum HTML {
    /// What a reader would see: paragraphs and list items on lines of their own, and no scripts or control characters.
    package static func plainText(_ html: String) -> String {
        var layout: TextLayout = TextLayout(expecting: html.utf8.count)
        for token: HTMLScanner.Token in HTMLScanner(html.withoutControls) { layout.add(token) }
        // The scanner cuts only at ASCII, and the layout has dropped the controls that references stood for.
        return layout.text.withUnsafeBufferPointer { String(copying: UTF8Span(unchecked: $0.span)) }.trimmed ?? ""
    }

    /// Whether it is only an empty paragraph or the like. A tag with attributes may show a picture or a player.
    static func isBlank(_ html: String) -> Bool {
        html.utf8.count < 100 && !html.has(.equals) && plainText(html).singleLine == nil
    }

    /// Content as it is stored: without control characters, and with `&#146;` as the ’ that it stands for.
    static func cleaned(_ html: String) -> String? {
        let text: String = html.withoutControls
        guard text.has(.ampersand), text.has(UInt8(ascii: "#")) else { return text.trimmed }
        return CharacterReference.decodeAll(in: text) {
            $0.unicodeScalars.allSatisfy { (0x80..<0xA0).contains($0.value) }
        }
        .withoutControls.trimmed
    }

    /// RSS never says whether a title is HTML. "<b>New</b>" evidently is, and "The <b> element" is not.
    static func plainTitle(_ title: String) -> String {
        guard title.utf8.contains(where: { $0 == .lessThan || $0 == .ampersand }) else { return title }
        return closesAnElement(title) ? plainText(title) : CharacterReference.decodeAll(in: title).withoutCDATAMarkers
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
}
