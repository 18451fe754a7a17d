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
        var update: Update
        do {
            let download: Download = try downloader.download(
                subscription.url, unless: subscription.validators(at: .now))
            do {
                update = try Update(download)
            } catch let error as ParseError {
                let feeds: [String] = try download.document.map(HTML.feeds(announcedBy:)) ?? []
                guard !feeds.isEmpty else { throw error }
                return try subscribe(subscription, toFirstOf: feeds, on: download)
            }
        }
        let successor: Update? = try successor(of: &update, at: subscription.url)
        job.giveUpPlace()
        return try store.save { [update] (database: Database) in
            guard let successor, let feed: PackedFeed = update.feed else {
                return try update.save(as: subscription.id, in: database)
            }
            // Saving the old place whole would count as its word that the feed stays.
            let added: Int = try database.saveEntries(of: feed, in: subscription.id, isUnconfirmed: false)
            var saved: Saved = try successor.save(as: subscription.id, in: database)
            saved.added += added
            return saved
        }
    }

    /// Downloads and stores the page of one item.
    func cache(_ page: Page) throws -> Saved {
        let download: Download = try downloader.download(page.link, unless: Validators())
        let html: String? = try download.document?.webPage()
        try store.ask { (database: Database) in try database.save(page, html: html) }
        return Saved(added: html == nil ? 0 : 1)
    }

    /// The feed that `update` names as its new home, if that can be read and does not point back.
    private func successor(of update: inout Update, at url: String) throws -> Update? {
        let current: String = update.move?.address ?? url
        guard Link.isWeb(url), let named: String = update.feed?.newAddress, Link.isWeb(named),
            Address.moved(from: current, to: named) != current
        else { return nil }
        // After a redirect, that move is settled first.
        guard update.move == nil, let successor: Update = try? follow(Address.moved(from: current, to: named)) else {
            try co_checkCancellation()
            // A 304 would keep the next run from trying again.
            update.validators = Validators()
            return nil
        }
        let onward: String? = successor.feed?.newAddress.map { Address.moved(from: current, to: $0) }
        return [successor.move?.address, onward].contains(current) ? nil : successor
    }

    /// Reads the feed at an address that a subscription may move to.
    private func follow(_ address: String) throws -> Update {
        var download: Download = try downloader.download(address, unless: Validators())
        download.movedTo = download.movedTo ?? address
        return try Update(download)
    }

    /// Makes a site's first feed the subscription, once that feed has been read.
    private func subscribe(_ site: Subscription, toFirstOf feeds: [String], on page: Download) throws -> Saved {
        let shown: [String] = feeds.map(Address.hidingPassword)
        // A sign-in page or a parked domain may stand in for a feed, and the feed that it announces is another one.
        guard site.lastSuccess == nil, try !page.isDetour(from: site.url) else {
            let place: String = page.isTemporary ? "; a redirect led to \(page.document?.url ?? "")" : ""
            throw Failure("\(ParseError.webPage)\(place); it announces the feed \(shown[0])\(shown.others)")
        }
        do {
            let update: Update = try follow(Address.moved(from: site.url, to: feeds[0]))
            var saved: Saved = try store.save { try update.save(as: site.id, in: $0) }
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
    var validators: Validators
    let move: Move?

    init(_ download: Download) throws {
        feed = try download.document.map { PackedFeed(try FeedParser.parse($0)) }
        (validators, move) = (download.validators, download.movedTo.map(Move.init(to:)))
    }

    func save(as id: Int, in database: Database) throws -> Saved {
        try database.save(feed, as: id, validators: validators, move: move)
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
