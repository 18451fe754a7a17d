import Foundation

/// Titles and content, which RSS and Atom can write as text, as escaped HTML, as XHTML or in base64.
extension Element {
    /// What an Atom element holds, by RFC 4287's section 4.1.3.3 and by the media types of Atom 0.3.
    private enum Kind {
        case unstated, text, html, xhtml
        /// An XML document other than XHTML, such as a drawing.
        case data
        /// Bytes in base64, or something at another address.
        case unreadable
    }

    /// As one line of plain text.
    var titleText: String? {
        if hasChildren { return (try? markup(links: nil)).flatMap { HTML.plainText($0).singleLine } }
        guard tag == .atomTitle else { return line.flatMap { HTML.plainTitle($0).singleLine } }
        return (kind == .html ? HTML.plainText(atomText) : atomText).singleLine
    }

    /// A name or a category. Publishers of RSS escape these for HTML, as they do titles.
    var label: String? {
        guard let line: String else { return nil }
        return tag != .atomName && line.has(.ampersand) ? CharacterReference.decodeAll(in: line).singleLine : line
    }

    /// As HTML. Nil if there is nothing in it for a person to read.
    func html(links: ContentLinks) throws -> String? {
        let isAtom: Bool = tag == .atomContent || tag == .atomSummary
        let kind: Kind = isAtom ? kind : .html
        if kind == .unreadable || kind == .data { return nil }
        if hasChildren {
            // Atom wraps XHTML in a div that is no part of it.
            let wrapper: Element? = kind == .xhtml ? onlyChild.flatMap { $0.name == "div" ? $0 : nil } : nil
            return HTML.cleaned(try (wrapper ?? self).markup(links: links))
        }
        let text: String = isAtom ? atomText : text
        let isHTML: Bool = kind == .html || (kind != .text && HTML.closesAnElement(text))
        guard isHTML else { return plainHTML(text) }
        return try HTML.cleaned(text).map { try links.resolved(in: $0, against: base, movesFragments: hasStatedBase) }
    }

    /// The characters of XML data, for an entry that has no summary of it.
    var dataAsHTML: String? { kind == .data ? plainHTML(atomText) : nil }

    var textAsHTML: String? { plainHTML(text) }

    private func plainHTML(_ text: String) -> String? { text.withoutControls.trimmed.map(HTML.fromPlainText) }

    private var kind: Kind {
        if tag == .atomContent && self["src"] != nil { return .unreadable }
        guard let written: String = self["type"] else { return .unstated }
        if written == "html" { return .html }
        switch mediaType(written) ?? "" {
        case "html", "text/html": return .html
        case "xhtml": return .xhtml
        case "application/xhtml+xml": return hasChildren ? .xhtml : .html
        case let type where type.hasSuffix("+xml") || type.hasSuffix("/xml"): return .data
        case let type where type.hasPrefix("text/") || !type.contains("/"): return .text
        default: return .unreadable
        }
    }

    private var atomText: String {
        guard self["mode"] == "base64", let bytes: Data = Data(base64Encoded: text, options: .ignoreUnknownCharacters)
        else { return text }
        return String(decoding: bytes, as: UTF8.self)
    }
}
