import CoKitLinux

/// Brings feeds and pages from the network into the store.
struct Fetcher: Sendable {
    let store: Store
    let downloader: Downloader

    /// Downloads, parses and stores one feed.
    ///
    /// Each step suspends this coroutine and leaves its thread to the other feeds. If one throws,
    /// or the user presses Ctrl-C, the later ones never happen and what was stored stays.
    func fetch(_ subscription: Subscription) throws -> Saved {
        let download: Download = try downloader.download(subscription.url, unless: subscription.validators)
        let feed: Feed? = try co_await(co_async(on: CoPool.shared) { try download.document.map(FeedParser.parse) })
        return try store.ask { (database: Database) in
            try database.save(feed, as: subscription.id, validators: download.validators, movedTo: download.movedTo)
        }
    }

    /// Downloads and stores the page of one item, and returns the number of pages that this added.
    func cache(_ page: Page) throws -> Int {
        let download: Download = try downloader.download(page.link, unless: Validators())
        let html: String? = try co_await(co_async(on: CoPool.shared) { try download.document?.webPage() })
        try store.ask { (database: Database) in try database.save(page, html: html) }
        return html == nil ? 0 : 1
    }
}

extension Document {
    /// The document as HTML, or nil if it is something else, such as a picture or a recording.
    fileprivate func webPage() throws -> String? {
        let type: String = contentType?.lowercased() ?? "text/html"
        if type.hasPrefix("text/plain") { return HTML.fromPlainText(try decoded()[...].string) }
        return type.contains("html") || type.contains("xml") ? try decoded()[...].string : nil
    }
}
