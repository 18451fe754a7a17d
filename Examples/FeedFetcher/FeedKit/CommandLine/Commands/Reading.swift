/// The commands that deal with single articles and documents.
extension Command {
    static let show: Command = Command(
        name: "show", operands: "ID", operandCount: 1...1, summary: "Print an item, and its saved page, as plain text"
    ) { (arguments: Arguments) in
        let (items, page): ([Item], String?) = try arguments.withStoreForReading { (store: Store) in
            let id: Int = try store.itemID(named: arguments.operands[0])
            return try store.ask { (try $0.items([id]), try $0.savedPage(of: id)) }
        }
        try Console.print(
            items.flatMap(article) + (page.map { ["", "--- Saved page ---", "", HTML.plainText($0)] } ?? []))
        return true
    }

    static let markRead: Command = Command(
        name: "mark-read", operands: "[ID...]", operandCount: 0...Int.max, summary: "Mark items as read",
        options: [.feed, .all]
    ) { (arguments: Arguments) in
        let isByFeed: Bool = arguments.has(.feed) || arguments.has(.all)
        guard isByFeed == arguments.operands.isEmpty else {
            throw arguments.error("mark-read needs either ids, --feed FEED or --all")
        }
        return try arguments.withStore { (store: Store) in
            let feed: Int? = try arguments[.feed].map { try store.feeds(named: [$0])[0].id }
            let named: [Int] = try arguments.operands.map(store.itemID)
            let marked: Int = try store.ask {
                try $0.markRead(isByFeed ? $0.itemIDs(feed: feed, unreadOnly: true) : named)
            }
            Console.note("Marked \(Console.count(marked, "item")) as read.")
            return true
        }
    }

    static let prune: Command = Command(
        name: "prune", summary: "Delete old read items for good: a fetch does not bring them back",
        options: [.olderThan, .feed]
    ) { (arguments: Arguments) in
        guard let time: Timestamp = try arguments.time(.olderThan) else {
            throw arguments.error("prune needs --older-than TIME, such as 90d or 2024-03-05")
        }
        return try arguments.withStore { (store: Store) in
            let feed: Int? = try arguments[.feed].map { try store.feeds(named: [$0])[0].id }
            let pruned: Int = try store.ask { try $0.prune(before: time, feed: feed) }
            Console.note("Pruned \(Console.count(pruned, "read item")) from before \(time).")
            try store.ask { try $0.shrink() }
            return true
        }
    }

    static let parse: Command = Command(
        name: "parse", operands: "FILE", operandCount: 1...1, summary: "Print a feed file as JSON, and store nothing",
        options: [.maxSize]
    ) { (arguments: Arguments) in
        let feed: Feed = try arguments.readFile(FeedParser.parse)
        var lines: [String] = JSON.lines(feed.entries.map { .object([("id", .text($0.id))] + $0.jsonFields) })
        lines[0] =
            #"{"title": \#(JSON.text(feed.title)), "link": \#(JSON.text(feed.link)), "icon": \#(JSON.text(feed.icon)), "entries": ["#
        lines[lines.count - 1] += "}"
        try Console.print(escaped: lines)
        return true
    }

    private static func article(_ item: Item) -> [String] {
        let entry: Entry = item.entry
        let heading: KeyValuePairs<String, String?> = [
            "Title": entry.title, "Feed": item.feedName, "Author": entry.author, "Date": entry.published?.description,
            "Link": entry.link, "Categories": entry.categories.joined(separator: ", ").trimmed,
            "Enclosure": entry.enclosure?.url,
        ]
        return heading.compactMap { (name: String, value: String?) in value.map { "\(name): \($0)" } }
            + (entry.content.map { ["", HTML.plainText($0)] } ?? [])
    }
}
