import FeedKit
import Foundation
import TestSupport

let fixtures = checkoutRoot.appending(path: "Tests/FeedFetcherTests/Fixtures")
let quirks = fixtures.appending(path: "quirks")
let reports = fixtures.appending(path: "reports")
let losses = fixtures.appending(path: "losses")
let samples = checkoutRoot.appending(path: "Examples/FeedFetcher/Samples")
/// Real feeds belong to their publishers, so they are read from beside the checkout when they are there.
let publicFeeds = checkoutRoot.appending(path: "../shared/feeds/public").standardized
let hasPublicFeeds = FileManager.default.fileExists(atPath: publicFeeds.path)

/// What a folder's expected.json says of one file.
struct Expectation: Decodable {
    var title: String?
    var count: Int?
    var entries: [[String: String?]]?
    var feeds: Int?

    static func all(in folder: URL) throws -> [String: Expectation] {
        try JSONDecoder().decode(
            [String: Expectation].self, from: Data(contentsOf: folder.appending(path: "expected.json")))
    }
}

func document(at file: URL) throws -> Document { Document(bytes: [UInt8](try Data(contentsOf: file))) }

func parse(_ text: String, url: String? = nil) throws -> Feed {
    try FeedParser.parse(Document(bytes: Array(text.utf8), url: url))
}

/// An RSS feed with an item around each of `items`.
func rss(_ items: String..., title: String = "Notes") -> String {
    "<rss version='2.0'><channel><title>\(title)</title>\(items.map { "<item>\($0)</item>" }.joined())</channel></rss>"
}

func atom(_ entry: String) -> String {
    "<feed xmlns='http://www.w3.org/2005/Atom'><title>Notes</title><entry>\(entry)</entry></feed>"
}
