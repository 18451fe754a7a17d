import CoKitLinux

/// Brings feeds and pages from the network into the store.
package struct Fetcher: Sendable {
    let store: Store
    let downloader: Downloader

    package init(store: Store, downloader: Downloader) {
        self.store = store
        self.downloader = downloader
    }

    /// Downloads, parses and stores one feed.
    ///
    /// Downloading and storing suspend this coroutine. Parsing computes, which on the balanced pool holds up no other
    /// feed. If a step throws, or the user presses Ctrl-C, the later ones never happen and what was stored stays.
    func fetch(_ subscription: Subscription, as job: Job) throws -> Saved {
        let update: Update
        do {
            let download: Download = try downloader.download(subscription.url, unless: subscription.validators)
            do {
                update = try Update(download)
            } catch let error as ParseError {
                let feeds: [String] = try download.document.map(HTML.feeds(announcedBy:)) ?? []
                guard !feeds.isEmpty else { throw error }
                return try subscribe(subscription, toFirstOf: feeds)
            }
        }
        job.giveUpPlace()
        return try save(update, as: subscription.id)
    }

    /// Downloads and stores the page of one item.
    func cache(_ page: Page) throws -> Saved {
        let download: Download = try downloader.download(page.link, unless: Validators())
        let html: String? = try download.document?.webPage()
        try store.ask { (database: Database) in try database.save(page, html: html) }
        return Saved(added: html == nil ? 0 : 1)
    }

    private func save(_ update: Update, as id: Int) throws -> Saved {
        try store.save { (database: Database) in
            try database.save(update.feed, as: id, validators: update.validators, movedTo: update.movedTo)
        }
    }

    /// Makes a site's first feed the subscription, once that feed has been read.
    private func subscribe(_ site: Subscription, toFirstOf feeds: [String]) throws -> Saved {
        let shown: [String] = feeds.map(Address.hidingPassword)
        // A feed that used to work may be showing a sign-in page or a parked domain, whose feed is another one.
        guard site.lastSuccess == nil else {
            throw Failure("\(ParseError.webPage); it announces the feed \(shown[0])\(shown.others)")
        }
        let address: String = Address.moved(from: site.url, to: feeds[0])
        do {
            var download: Download = try downloader.download(address, unless: Validators())
            download.movedTo = download.movedTo ?? address
            var saved: Saved = try save(Update(download), as: site.id)
            saved.announced = shown
            return saved
        } catch let error where !(error is StoreError) {
            throw Failure("its feed \(shown[0]) failed: \(Failure.reason(for: error))\(shown.others)", cause: error)
        }
    }
}

/// A parsed download. It leaves the document's bytes behind, so that they are freed before the wait for the store.
private struct Update {
    let feed: PackedFeed?
    let validators: Validators
    let movedTo: String?

    init(_ download: Download) throws {
        feed = try download.document.map { PackedFeed(try FeedParser.parse($0)) }
        (validators, movedTo) = (download.validators, download.movedTo)
    }
}

extension [String] {
    /// The end of a message that has named the first of a page's feeds.
    var others: String { count > 1 ? "; the page also offers " + dropFirst().joined(separator: ", ") : "" }
}

extension Document {
    /// The document as HTML, or nil if it is something else, such as a picture or a recording.
    fileprivate func webPage() throws -> String? {
        let type: String = contentType?.lowercased() ?? "text/html"
        if type.hasPrefix("text/plain") { return HTML.fromPlainText(try decoded()[...].string) }
        return type.contains("html") || type.contains("xml") ? try decoded()[...].string : nil
    }
}
