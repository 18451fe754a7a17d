import Foundation

/// Reads every version of RSS and Atom. Feeds mix the vocabularies, so each field has one list of
/// elements in order of preference. Only an entry's own children count, never deeper ones of the same name.
enum XMLFeed {
    static func read(_ text: ArraySlice<UInt8>, url: String?) throws -> Feed {
        let (root, found): (Element, [Entry]) = try XMLReader.read(text, url: url, eachEntry: entry)
        let channel: Element
        switch root.tag {
        case .atomFeed, .channel: channel = root
        case .rss, .rdf:
            guard root.child(.channel) != nil || !found.isEmpty else { throw ParseError.notAFeed }
            channel = root.child(.channel) ?? root
        case .opml: throw ParseError.subscriptionList
        default: throw root.name == "html" ? ParseError.webPage : ParseError.notAFeed
        }
        var entries: [Entry] = found
        if channel.tag == .atomFeed, let author: String = author(of: channel).flatMap(Limit.inheritable) {
            for index: Int in entries.indices where entries[index].author == nil { entries[index].author = author }
        }
        return Feed(
            title: title(of: channel), link: link(of: channel), icon: icon(of: channel) ?? icon(of: root),
            address: channel.first(.atomLink) { relation(of: $0) == "self" ? $0.resolve($0["href"]) : nil },
            entries: entries)
    }

    private static func entry(_ item: Element) -> Entry {
        Entry(
            id: item.first(.guid, .atomID, reading: \.line) ?? item["about"],
            title: title(of: item),
            link: link(of: item) ?? permalink(of: item),
            published: item.first(
                .pubDate, .atomPublished, .atomIssued, .dcDate, .dcIssued, .dcCreated, .atomUpdated, .atomModified,
                .dcModified, .atomCreated
            ) { Timestamp(parsing: $0.text) },
            author: author(of: item),
            categories: categories(of: item),
            content: item.first(
                .contentEncoded, .atomContent, .xhtmlBody, .description, .atomSummary, .dcDescription,
                .itunesSummary, reading: html) ?? mediaDescription(of: item),
            enclosure: enclosure(of: item))
    }

    private static func title(of parent: Element) -> String? {
        parent.first(.title, .atomTitle, .dcTitle, .itunesTitle) { (title: Element) -> String? in
            guard title.children.isEmpty else { return HTML.titleText(title.markup).singleLine }
            guard title.tag == .atomTitle else { return title.line.flatMap { HTML.plainTitle($0).singleLine } }
            let text: String = atomText(title)
            return (isHTML(title) ? HTML.titleText(text) : text).singleLine
        }
    }

    private static func link(of parent: Element) -> String? {
        parent.first(.link) { $0.resolve($0.line ?? $0["href"]) }
            ?? parent.first(.atomLink) { $0["type"]?.contains("html") == false ? nil : alternate($0) }
            ?? parent.first(.atomLink, reading: alternate)
    }

    private static func alternate(_ link: Element) -> String? {
        relation(of: link) == "alternate" ? link.resolve(link["href"] ?? link.line) : nil
    }

    /// A relation may be spelled as a URL that ends in its registered name.
    private static func relation(of link: Element) -> String {
        link["rel"]?.lowercased().replacing("http://www.iana.org/assignments/relation/", with: "") ?? "alternate"
    }

    private static func permalink(of item: Element) -> String? {
        let address: String? =
            item.first(.guid, .atomID) { $0["ispermalink"]?.lowercased() == "false" ? nil : $0.line } ?? item["about"]
        return address.flatMap { Link.isWeb($0) ? $0 : nil }
    }

    private static func icon(of channel: Element) -> String? {
        channel.first(.atomIcon, .image, .atomLogo, .itunesImage) { (image: Element) -> String? in
            let inline: String? = image.children.isEmpty ? image.line : nil
            return image.resolve(image.child(.url)?.line ?? image["href"] ?? image["resource"] ?? inline)
        }
    }

    private static func author(of parent: Element) -> String? {
        for tag: Tag in authorTags where parent.child(tag) != nil {
            let names: [String] = parent.all(tag) { $0.first(.atomName, .name, reading: \.line) ?? $0.line }
            if !names.isEmpty { return names.joined(separator: ", ") }
        }
        return nil
    }

    private static let authorTags: [Tag] = [.atomAuthor, .dcCreator, .author, .itunesAuthor]

    private static func categories(of item: Element) -> [String] {
        item.all(.category, .atomCategory, .dcSubject) { $0["term"] ?? $0["label"] ?? $0.line }.withoutRepeats()
    }

    private static func enclosure(of item: Element) -> Entry.Enclosure? {
        item.first(.enclosure, .atomLink, .mediaContent) { (file: Element) -> Entry.Enclosure? in
            guard file.tag != .atomLink || relation(of: file) == "enclosure",
                let url: String = file.resolve(file["url"] ?? file["href"] ?? file["resource"])
            else { return nil }
            let length: Int? = (file["length"] ?? file["filesize"]).flatMap { Int($0) }
            return Entry.Enclosure(url: url, type: file["type"], length: length)
        }
    }

    private static func html(_ body: Element) -> String? {
        guard body.children.isEmpty else { return body.markup.trimmed }
        guard body.tag == .atomContent || body.tag == .atomSummary else { return body.text.trimmed }
        guard let text: String = atomText(body).trimmed else { return nil }
        let forgotItsType: Bool = body["type"] == nil && HTML.closesAnElement(text)
        return isHTML(body) || forgotItsType ? text : HTML.fromPlainText(text)
    }

    /// Video feeds have no other text.
    private static func mediaDescription(of item: Element) -> String? {
        (item.child(.mediaGroup) ?? item).child(.mediaDescription)?.text.trimmed.map(HTML.fromPlainText)
    }

    /// Atom 1.0 says "html" and Atom 0.3 says "text/html". Without either, the text is only text.
    private static func isHTML(_ element: Element) -> Bool {
        guard let type: String = element["type"]?.lowercased(), type.contains("html") else { return false }
        return type != "xhtml"
    }

    private static func atomText(_ element: Element) -> String {
        guard element["mode"] == "base64",
            let bytes: Data = Data(base64Encoded: element.text, options: .ignoreUnknownCharacters)
        else { return element.text }
        return String(decoding: bytes, as: UTF8.self)
    }
}
