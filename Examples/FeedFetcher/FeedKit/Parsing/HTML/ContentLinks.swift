/// Makes the links in one document's content absolute, since an item is read far from where it was published.
final class ContentLinks {
    private static let linkAttributes: Set<String> = [
        "href", "src", "srcset", "poster", "cite", "action", "data", "longdesc", "background",
    ]

    /// Each link gains a copy of the base, so a small document could otherwise grow without bound.
    private var addedBytes: Int = 0

    /// Changes nothing in `html` but its relative links.
    func resolved(in html: String, against base: String?, movesFragments: Bool) throws -> String {
        guard let base, html.has(.equals) else { return html }
        let bytes: [UInt8] = Array(html.utf8)
        var output: [UInt8] = []
        var copied: Int = 0
        for case .start(let tag) in HTMLScanner(bytes[...]) {
            for (name, value): (String, ArraySlice<UInt8>) in tag.attributes where Self.linkAttributes.contains(name) {
                if name != "srcset" && value.starts(with: "https://".utf8) { continue }
                let written: String = CharacterReference.decodeAll(in: value.string)
                let link: String = try resolved(written, in: name, against: base, movesFragments: movesFragments)
                guard link != written else { continue }
                let quote: String = bytes[value.startIndex - 1].isAny(of: "\"'") ? "" : "\""
                output += bytes[copied..<value.startIndex]
                output += (quote + link.escapedForMarkup.replacing("'", with: "&#39;") + quote).utf8
                copied = value.endIndex
            }
        }
        return copied == 0 ? html : (output + bytes[copied...])[...].string
    }

    /// An attribute's value, resolved if it is a link. `#note` points into the item itself, unless `movesFragments`.
    func resolved(_ value: String, in attribute: String, against base: String?, movesFragments: Bool) throws -> String {
        func resolve(_ written: String) throws -> String {
            guard let reference: String = written.trimmed, Link.scheme(of: reference) == nil,
                movesFragments || !reference.hasPrefix("#")
            else { return written }
            let link: String = Link.resolve(reference, against: base)
            addedBytes += max(0, link.utf8.count - reference.utf8.count)
            try Limit.linkBytes.check(addedBytes)
            return link
        }
        guard Self.linkAttributes.contains(attribute) else { return value }
        guard attribute == "srcset" else { return try resolve(value) }

        // A list such as "a.png 1x, b.png 2x". A comma inside a link does not part it.
        var input: ByteScanner = ByteScanner(value)
        var list: String = ""
        while input.peek != nil {
            list += input.take { $0 <= .space || $0 == UInt8(ascii: ",") }.string
            let link: String = input.take { $0 > .space }.string
            list += try resolve(link)
            if !link.hasSuffix(",") { list += input.take { $0 != UInt8(ascii: ",") }.string }
        }
        return list
    }
}
