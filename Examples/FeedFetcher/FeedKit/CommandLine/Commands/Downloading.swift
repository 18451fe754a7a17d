import CoKitLinux

/// The commands that use the network.
extension Command {
    static let fetch: Command = Command(
        name: "fetch", operands: "[URL-or-FILE...]", operandCount: 0...Int.max,
        summary: "Subscribe to these feeds and fetch them; with none, fetch all", options: Option.downloading
    ) { (arguments: Arguments) in
        let (concurrency, downloader): (Concurrency, Downloader) = try (arguments.concurrency(), arguments.downloader())
        return try arguments.withStore { (store: Store) in
            let (feeds, allValid): ([Subscription], Bool) = try feedsToFetch(arguments.operands, in: store)
            let fetcher: Fetcher = Fetcher(store: store, downloader: downloader)
            let progress: Progress = Progress(verb: "Fetching", total: feeds.count, isQuiet: arguments.has(.quiet))
            defer { progress.finish(noun: "feed", addedNoun: "new item") }
            try concurrency.forEach(feeds, host: { Address.host(of: $0.url) }) { (feed: Subscription) in
                do {
                    let saved: Saved = try fetcher.fetch(feed)
                    progress.succeeded(saved.title ?? feed.displayName, added: saved.newItems)
                } catch {
                    try co_checkCancellation()
                    let reason: String = Failure.reason(for: error)
                    progress.failed(feed.displayName, url: feed.url, reason: reason)
                    // If the database cannot take even this, the line above has told the user.
                    try? store.ask { try $0.recordFailure(of: feed.id, reason: reason) }
                }
            }
            return allValid && progress.tally.failed == 0
        }
    }

    static let cache: Command = Command(
        name: "cache", summary: "Save the pages of unread items, for 'show' to print offline",
        options: Option.downloading
    ) { (arguments: Arguments) in
        let (concurrency, downloader): (Concurrency, Downloader) = try (arguments.concurrency(), arguments.downloader())
        return try arguments.withStore { (store: Store) in
            let pages: [Page] = try store.ask { try $0.unsavedPagesOfUnreadItems() }
            let fetcher: Fetcher = Fetcher(store: store, downloader: downloader)
            let progress: Progress = Progress(verb: "Caching", total: pages.count, isQuiet: arguments.has(.quiet))
            defer { progress.finish(noun: "link", addedNoun: "saved page") }
            try concurrency.forEach(pages, host: { Address.host(of: $0.link) }) { (page: Page) in
                do {
                    progress.succeeded(page.title ?? page.link, added: try fetcher.cache(page))
                } catch {
                    try co_checkCancellation()
                    progress.failed(page.title ?? page.link, url: page.link, reason: Failure.reason(for: error))
                }
            }
            return progress.tally.failed == 0
        }
    }

    private static func feedsToFetch(_ names: [String], in store: Store) throws -> (
        feeds: [Subscription], allValid: Bool
    ) {
        guard !names.isEmpty else { return (try store.ask { try $0.subscriptions() }, true) }
        let named: [Subscription] = subscriptions(for: names)
        let urls: Set<String> = Set(named.map(\.url))
        let feeds: [Subscription] = try store.ask { (database: Database) in
            try database.subscribe(to: named)
            return try database.subscriptions().filter { urls.contains($0.url) }
        }
        return (feeds, named.count == names.count)
    }
}

extension Subscription {
    var displayName: String { title ?? Address.hidingPassword(url) }
}
