/// The commands that keep the list of feeds.
extension Command {
    static let add: Command = Command(
        name: "add", operands: "URL-or-FILE...", operandCount: 1...Int.max,
        summary: "Subscribe to feeds without fetching them"
    ) { (arguments: Arguments) in
        let feeds: [Subscription] = subscriptions(for: arguments.operands)
        try subscribe(to: feeds, arguments)
        return feeds.count == arguments.operands.count
    }

    static let remove: Command = Command(
        name: "remove", operands: "FEED...", operandCount: 1...Int.max,
        summary: "Unsubscribe and delete the items; FEED is a URL, file, id or title"
    ) { (arguments: Arguments) in
        try arguments.withStore { (store: Store) in
            let feeds: [Subscription] = try store.feeds(named: arguments.operands)
            try store.ask { try $0.unsubscribe(from: feeds.map(\.id)) }
            for feed: Subscription in feeds { Console.note("Removed \(feed.displayName).") }
            return true
        }
    }

    static let importList: Command = Command(
        name: "import", operands: "FILE", operandCount: 1...1,
        summary: "Subscribe to the feeds in OPML, or in a file of one URL a line"
    ) { (arguments: Arguments) in
        var feeds: [Subscription] = []
        var allValid: Bool = true
        let list: SubscriptionList = try arguments.readFile(SubscriptionList.init)
        for outline: String in list.skipped { Console.report("\(arguments.operands[0]): skipped \(outline)") }
        for line: SubscriptionList.Line in list.lines {
            let place: String = arguments.operands[0] + (line.number.map { ": line \($0)" } ?? "")
            if ["query", "exec", "filter"].contains(Link.scheme(of: line.address)) {
                Console.report("\(place): skipped '\(line.address)': newsboat's queries and scripts are not supported")
            } else if Link.scheme(of: line.address) != nil || line.address.hasPrefix("/"),
                let url: String = try? Address.checked(line.address)
            {
                feeds.append(Subscription(url: url, title: line.title, link: line.link, folder: line.folder))
            } else {
                Console.report(
                    "\(place): '\(line.address.prefix(200))' is not an http or https URL, or the full path of a file")
                allValid = false
            }
        }
        try subscribe(to: feeds, arguments)
        return allValid
    }

    static let export: Command = Command(name: "export", summary: "Print the subscriptions as OPML") {
        (arguments: Arguments) in
        let feeds: [Subscription] = try arguments.withStoreForReading { try $0.ask { try $0.subscriptions() } }
        try Console.print(escaped: OPML.lines(for: feeds))
        return true
    }

    static let feeds: Command = Command(
        name: "feeds", summary: "List the subscriptions with unread count, last success, last error and next try",
        options: [.json]
    ) { (arguments: Arguments) in
        let rows: [FeedRow] = try arguments.withStoreForReading { (store: Store) in
            try store.ask { (database: Database) in
                let counts: [Int: (all: Int, unread: Int)] = try database.itemCounts()
                return try database.subscriptions().map { FeedRow(feed: $0, count: counts[$0.id] ?? (0, 0)) }
            }
        }
        try arguments.has(.json)
            ? Console.print(escaped: JSON.lines(rows.map(\.json))) : Console.print(rows.map(\.line))
        return true
    }

    /// Reports the names that are neither a URL nor a file, and leaves them out.
    static func subscriptions(for names: [String]) -> [Subscription] {
        names.compactMap { (name: String) in
            do {
                return Subscription(url: try Address.checked(name))
            } catch {
                Console.report("\(name): \(Failure.reason(for: error))")
                return nil
            }
        }
    }

    private static func subscribe(to feeds: [Subscription], _ arguments: Arguments) throws {
        let added: Int = try arguments.withStore { try $0.ask { try $0.subscribe(to: feeds) } }
        let known: String = added < feeds.count ? "; \(feeds.count - added) already subscribed" : ""
        Console.note("Added \(Console.count(added, "feed"))\(known).")
    }
}

private struct FeedRow {
    let feed: Subscription
    let count: (all: Int, unread: Int)

    var line: String {
        let fields: [String?] = [
            String(feed.id), "\(count.unread)/\(count.all) unread", feed.lastSuccess?.description ?? "never fetched",
            feed.title, Address.hidingPassword(feed.url), feed.setback.map { "error: " + $0.summary(at: .now) },
        ]
        return fields.compactMap { $0 }.joined(separator: "  ")
    }

    var json: JSON {
        .object([
            ("id", .number(feed.id)), ("url", .text(feed.url)), ("title", .text(feed.title)),
            ("link", .text(feed.link)),
            ("icon", .text(feed.icon)), ("folder", .list(feed.folder.map(JSON.text))), ("items", .number(count.all)),
            ("unread", .number(count.unread)), ("last_success", .text(feed.lastSuccess?.description)),
            ("last_error", .text(feed.setback?.reason)), ("failures", .number(feed.setback?.count ?? 0)),
            ("retry_at", .text(feed.setback?.retryAt?.description)), ("gone", .flag(feed.setback?.isGone ?? false)),
        ])
    }
}
