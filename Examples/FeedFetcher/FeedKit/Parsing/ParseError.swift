/// Why a document could not be read.
package enum ParseError: Error, Equatable, CustomStringConvertible {
    case empty
    case webPage
    case subscriptionList
    case notAFeed
    case notASubscriptionList
    case cutShort
    case malformed(String)
    case overLimit(Limit)
    case unpacksPast(Int)

    package var description: String {
        switch self {
        case .empty: "the document is empty"
        case .webPage: "this is an HTML page, not a feed"
        case .subscriptionList: "this is an OPML subscription list, not a feed; use 'feedfetcher import'"
        case .notAFeed: "not a feed: expected RSS, Atom or JSON Feed"
        case .notASubscriptionList: "not a subscription list: expected OPML, or one URL a line"
        case .cutShort: "the document is truncated: it ends before its closing tags"
        case .malformed(let reason): "the document is malformed: \(reason)"
        case .unpacksPast(let size): "too large: the gzip file unpacks to over \(size) bytes (see --max-size)"
        case .overLimit(let limit): "the document is over the limit of \(limit.maximum) \(limit.unit)"
        }
    }
}
