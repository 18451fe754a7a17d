/// Reads RSS, Atom and JSON Feed. It goes by the bytes, since servers often get the media type wrong.
package enum FeedParser {
    package static func parse(_ document: Document) throws -> Feed {
        let text: ArraySlice<UInt8> = try document.text()
        guard let first: UInt8 = text.first else { throw ParseError.empty }
        let isJSON: Bool = first == UInt8(ascii: "{")
        let links: ContentLinks = ContentLinks()
        var feed: Feed = isJSON ? try JSONFeed.read(text) : try XMLFeed.read(text, url: document.url, links: links)

        // A local file has no address of its own, so its links are relative to the one that it states.
        let base: String? = document.url ?? [feed.address, feed.link].compactMap { $0 }.first(where: Link.isWeb)
        feed.link = feed.link.map { Link.resolve($0, against: base) }
        feed.icon = feed.icon.map { Link.resolve($0, against: base) }
        // The XML reader has already resolved its entries against the document's own address.
        for index: Int in feed.entries.indices where isJSON || document.url == nil {
            try feed.entries[index].resolveLinks(against: base, with: links)
        }
        feed.entries = feed.entries.distinct()
        return feed
    }
}

extension Entry {
    fileprivate mutating func resolveLinks(against base: String?, with links: ContentLinks) throws {
        content = try content.map { try links.resolved(in: $0, against: base, movesFragments: false) }
        link = link.map { Link.resolve($0, against: base) }
        if let url: String = enclosure?.url { enclosure?.url = Link.resolve(url, against: base) }
    }
}
