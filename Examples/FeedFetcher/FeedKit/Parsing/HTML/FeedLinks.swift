extension HTML {
    private static let feedTypes: Set<String> = [
        "application/rss+xml", "application/atom+xml", "application/rdf+xml", "application/feed+json",
        "application/x.atom+xml", "application/x-atom+xml",
    ]
    /// Sites also announce sitemaps and APIs under these types, so such a link must call itself a feed.
    private static let vagueTypes: Set<String> = ["application/xml", "text/xml", "application/json", ""]
    private static let feedRoots: Set<String> = ["rss", "rdf:rdf", "feed", "entry"]

    /// The feeds that a web page announces with `<link rel="alternate">`, in its order. Only web addresses count.
    package static func feeds(announcedBy page: Document) throws -> [String] {
        var base: String?
        var references: [String] = []
        let text: ArraySlice<UInt8> = try page.text()
        // A feed that is broken is no page, although Atom's links, and HTML in its items, look like a page's.
        guard text.first != UInt8(ascii: "{") else { return [] }
        for case .start(let tag) in HTMLScanner(text) {
            if feedRoots.contains(tag.name) { break }
            guard tag.name == "base" || tag.name == "link", let href: String = tag["href"] else { continue }
            if tag.name == "base" { base = base ?? Link.resolve(href, against: page.url) }
            if tag.name == "link", references.count < 100, announcesFeed(tag) { references.append(href) }
        }
        return references.map { Link.withoutFeedScheme(Link.resolve($0, against: base ?? page.url)) }
            .filter(Link.isWeb).withoutRepeats()
    }

    static func asksForPassword(_ page: Document) throws -> Bool {
        for case .start(let tag) in HTMLScanner(try page.text())
        where tag.name == "input" && tag["type"]?.lowercased() == "password" { return true }
        return false
    }

    private static func announcesFeed(_ link: HTMLScanner.StartTag) -> Bool {
        let relations: [Substring] = link["rel"]?.lowercased().split(separator: " ") ?? []
        guard relations.contains("alternate") || relations.contains("feed"), !relations.contains("stylesheet") else {
            return false
        }
        let type: String = link["type"].flatMap(mediaType) ?? ""
        if feedTypes.contains(type) { return true }
        guard vagueTypes.contains(type), link["hreflang"] == nil else { return false }
        let words: [Substring] = "\(link["title"] ?? "") \(link["href"] ?? "")".lowercased().split { !$0.isLetter }
        return words.contains { ["feed", "rss", "atom"].contains($0) }
    }
}

/// A media type in lower case, without its parameters.
func mediaType(_ written: String) -> String? { String(written.prefix { $0 != ";" }).lowercased().trimmed }
