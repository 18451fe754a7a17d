import CoKitLinux

/// The commands that use the network.
extension Command {
    static let fetch: Command = Command(
        name: "fetch", operands: "[URL-or-FILE...]", operandCount: 0...Int.max,
        summary: "Subscribe to these feeds or sites and fetch them; with none, fetch all", options: Option.downloading
    ) { (arguments: Arguments) in
        var allValid: Bool = true
        let allFetched: Bool = try download(arguments, words: ("Fetching", "feed", "new item")) {
            (store: Store) -> [Subscription] in
            guard !arguments.operands.isEmpty else { return try store.ask { try $0.subscriptions() } }
            let named: [Subscription] = subscriptions(for: arguments.operands)
            allValid = named.count == arguments.operands.count
            let urls: Set<String> = Set(named.map(\.url))
            return try store.ask { (database: Database) in
                try database.subscribe(to: named)
                return try database.subscriptions().filter { urls.contains($0.url) }.map { (feed: Subscription) in
                    // Whoever names a feed suspects that it has news, whatever its server would say to validators.
                    var feed: Subscription = feed
                    feed.validators = Validators()
                    return feed
                }
            }
        }
        return allValid && allFetched
    }

    static let cache: Command = Command(
        name: "cache", summary: "Save the pages of unread items, for 'show' to print offline",
        options: Option.downloading
    ) { (arguments: Arguments) in
        try download(arguments, words: ("Caching", "link", "saved page")) { (store: Store) in
            try store.ask { try $0.unsavedPagesOfUnreadItems() }
        }
    }

    /// A usual run's items take less than the time given. A large first fetch is indexed over the runs that follow.
    private static func extendSearchIndex(in store: Store, for time: Duration) throws {
        let end: ContinuousClock.Instant = co_now() + time
        while try store.ask({ try $0.extendSearchIndex() }), co_now() < end {}
    }

    /// Returns false if any download failed.
    private static func download<Each: Target>(
        _ arguments: Arguments, words: (verb: String, noun: String, addedNoun: String), list: (Store) throws -> [Each]
    ) throws -> Bool {
        let (concurrency, downloader): (Concurrency, Downloader) = try (arguments.concurrency(), arguments.downloader())
        return try arguments.withStore { (store: Store) in
            try store.ask { try $0.prepareForManySaves() }
            let targets: [Each] = try list(store)
            let progress: Progress = Progress(verb: words.verb, total: targets.count, isQuiet: arguments.has(.quiet))
            defer { progress.finish(noun: words.noun, addedNoun: words.addedNoun) }
            let round: Round = Round(
                fetcher: Fetcher(store: store, downloader: downloader), concurrency: concurrency,
                isByName: !arguments.operands.isEmpty)
            let start: ContinuousClock.Instant = co_now()
            try round.run(targets) { progress.record($1, of: $0) }
            try extendSearchIndex(in: store, for: (co_now() - start) / 50)
            return progress.tally.failed == 0
        }
    }
}
