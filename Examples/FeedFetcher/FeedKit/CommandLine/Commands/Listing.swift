extension Command {
    static let items: Command = Command(
        name: "items", summary: "List items, newest first", options: [.json, .limit, .unread, .feed, .search, .since]
    ) { (arguments: Arguments) in
        let limit: Int = try arguments.count(.limit, atLeast: 0)
        let since: Timestamp? = try arguments.time(.since)
        return try arguments.withStoreForReading { (store: Store) in
            let isJSON: Bool = arguments.has(.json)
            // The last line is held back until it is known whether a comma follows it.
            var held: String? = isJSON ? "[" : nil
            try forEachBatch(in: store, matching: arguments, since: since, limit: limit == 0 ? nil : limit) {
                (items: [Item]) in
                guard isJSON else { return try Console.print(items.map(\.line)) }
                try Console.print(
                    escaped: items.compactMap { (item: Item) in
                        defer { held = "  " + item.json.description }
                        return held.map { $0 == "[" ? $0 : $0 + "," }
                    })
            }
            if let held { try Console.print(escaped: [held, "]"]) }
            return true
        }
    }

    /// Items come a few at a time, so that listing them all takes little memory.
    private static func forEachBatch(
        in store: Store, matching arguments: Arguments, since: Timestamp?, limit: Int?, visit: ([Item]) throws -> Void
    ) throws {
        let feed: Int? = try arguments[.feed].map { try store.feeds(named: [$0])[0].id }
        let search: (@Sendable (Int) -> Bool)? = try arguments[.search].map(Phrase.init).map(store.search)
        let ids: [Int] = try store.ask {
            try $0.itemIDs(feed: feed, unreadOnly: arguments.has(.unread), since: since, limit: limit) {
                search?($0) ?? true
            }
        }
        for start: Int in stride(from: 0, to: ids.count, by: 200) {
            try visit(store.ask { try $0.items(Array(ids[start...].prefix(200))) })
        }
    }
}

extension Item {
    fileprivate var line: String {
        let day: Substring = entry.published?.description.prefix(10) ?? "undated   "
        let headline: String? =
            entry.title ?? entry.content.flatMap { HTML.plainText($0).singleLine }.map { String($0.prefix(80)) }
        let number: String = String(repeating: " ", count: max(0, 5 - String(id).count)) + String(id)
        return "\(number) \(isRead ? " " : "*") \(day)  \(headline ?? entry.link ?? "(untitled)")  [\(feedName)]"
    }

    fileprivate var json: JSON {
        .object(
            [
                ("id", .number(id)), ("guid", .text(entry.id)), ("feed", .text(feedURL)),
                ("feed_title", .text(feedTitle)),
                ("read", .flag(isRead)),
            ] + entry.jsonFields)
    }

    var feedName: String { feedTitle ?? Address.hidingPassword(feedURL) }
}
