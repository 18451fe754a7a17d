/// The elements that we understand, in lower case and under the usual prefix of their namespace.
/// The prefix that a document happens to use plays no part.
enum Tag: String {
    case unknown = ""
    case rss, channel, items, item, title, link, guid, description, author, name, category, enclosure, image, url
    case pubDate = "pubdate"
    case language
    case opml, outline
    case rdf = "rdf:rdf"
    case atomFeed = "atom:feed"
    case atomEntry = "atom:entry"
    case atomID = "atom:id"
    case atomTitle = "atom:title"
    case atomLink = "atom:link"
    case atomPublished = "atom:published"
    case atomUpdated = "atom:updated"
    case atomIssued = "atom:issued"
    case atomModified = "atom:modified"
    case atomCreated = "atom:created"
    case atomAuthor = "atom:author"
    case atomName = "atom:name"
    case atomEmail = "atom:email"
    case atomCategory = "atom:category"
    case atomContent = "atom:content"
    case atomSummary = "atom:summary"
    case atomIcon = "atom:icon"
    case atomLogo = "atom:logo"
    case atomSource = "atom:source"
    case contentEncoded = "content:encoded"
    case dcTitle = "dc:title"
    case dcCreator = "dc:creator"
    case dcAuthor = "dc:author"
    case dcLanguage = "dc:language"
    case dcSubject = "dc:subject"
    case dcDescription = "dc:description"
    case dcDate = "dc:date"
    case dcIssued = "dc:issued"
    case dcCreated = "dc:created"
    case dcModified = "dc:modified"
    case itunesTitle = "itunes:title"
    case itunesAuthor = "itunes:author"
    case itunesSummary = "itunes:summary"
    case itunesImage = "itunes:image"
    case itunesNewFeedURL = "itunes:new-feed-url"
    case mediaContent = "media:content"
    case mediaTitle = "media:title"
    case mediaGroup = "media:group"
    case mediaDescription = "media:description"
    case xhtmlBody = "xhtml:body"

    /// This tag's place in a set of tags that is one word. There are fewer than 64.
    var bit: UInt64 { 1 << UInt64(unsafeBitCast(self, to: UInt8.self)) }

    /// The usual prefix of a namespace, with its colon; empty for those of RSS itself. Feeds vary
    /// the scheme, the case and the last slash.
    static func prefix(forNamespace uri: String) -> String? {
        let parts: [Substring] = uri.lowercased().split { $0 == "/" || $0 == "#" }
        return prefixes[parts.dropFirst().joined(separator: "/")]
    }

    private static let prefixes: [String: String] = [
        "purl.org/rss/1.0": "", "my.netscape.com/rdf/simple/0.9": "", "channel.netscape.com/rdf/simple/0.9": "",
        "backend.userland.com/rss2": "", "www.w3.org/2005/atom": "atom:", "purl.org/atom/ns": "atom:",
        "www.w3.org/1999/02/22-rdf-syntax-ns": "rdf:", "purl.org/rss/1.0/modules/content": "content:",
        "purl.org/dc/elements/1.1": "dc:", "purl.org/dc/elements/1.0": "dc:", "purl.org/dc/terms": "dc:",
        "www.itunes.com/dtds/podcast-1.0.dtd": "itunes:", "search.yahoo.com/mrss": "media:",
        "www.w3.org/1999/xhtml": "xhtml:",
    ]
}
