/// Reads RSS, Atom and JSON Feed. It goes by the bytes, since servers often get the media type wrong.
package enum FeedParser {
    package static func parse(_ document: Document) throws -> Feed {
        let text: ArraySlice<UInt8> = document.utf8
        guard let first: UInt8 = text.first else { throw ParseError.empty }
        var feed: Feed =
            first == UInt8(ascii: "{") ? try JSONFeed.read(text) : try XMLFeed.read(text, url: document.url)

        // A local file has no address of its own, so its links are relative to the one that it states.
        let base: String? = document.url ?? [feed.address, feed.link].compactMap { $0 }.first(where: Link.isWeb)
        feed.link = feed.link.map { Link.resolve($0, against: base) }
        feed.icon = feed.icon.map { Link.resolve($0, against: base) }
        for index: Int in feed.entries.indices {
            feed.entries[index].resolveLinks(against: base)
        }
        feed.entries = feed.entries.distinct()
        return feed
    }
}

extension Entry {
    fileprivate mutating func resolveLinks(against base: String?) {
        link = link.map { Link.resolve($0, against: base) }
        if let url: String = enclosure?.url { enclosure?.url = Link.resolve(url, against: base) }
    }
}
