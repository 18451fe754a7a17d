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
                return try database.subscriptions().filter { urls.contains($0.url) }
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
            try round.run(targets) { progress.record($1, of: $0) }
            return progress.tally.failed == 0
        }
    }
}
