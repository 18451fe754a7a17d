import Foundation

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
        let phrase: String? = arguments[.search]?.singleLine.map(searchable)
        var ids: ArraySlice<Int> = try store.ask {
            try $0.itemIDs(
                feed: feed, unreadOnly: arguments.has(.unread), since: since, limit: phrase == nil ? limit : nil)[...]
        }
        var room: Int = limit ?? Int.max
        while room > 0 && !ids.isEmpty {
            let batch: [Int] = Array(ids.prefix(200))
            ids = ids.dropFirst(batch.count)
            let found: [Item] = try store.ask { try $0.items(batch) }.filter { phrase.map($0.entry.mentions) ?? true }
            try visit(Array(found.prefix(room)))
            room -= found.count
        }
    }
}

/// Lower case, with one spelling for each accented letter.
private func searchable(_ text: String) -> String {
    // Foundation's time grows with the square of a text's accents, so it gets short pieces, cut between letters.
    var rest: Substring.UnicodeScalarView = text.printable.lowercased()[...].unicodeScalars
    var result: String = ""
    while !rest.isEmpty {
        let end: String.Index = rest.dropFirst(1024).prefix(32).prefix(while: \.joinsPreviousLetter).endIndex
        result += String(rest[..<end]).precomposedStringWithCanonicalMapping
        rest = rest[end...]
    }
    return result
}

extension Unicode.Scalar {
    /// An accent, or the vowel or last consonant of a Korean syllable.
    fileprivate var joinsPreviousLetter: Bool { properties.isGraphemeExtend || (0x1160...0x11FF).contains(value) }
}

extension Entry {
    /// Looks at what a reader sees, not at the markup.
    fileprivate func mentions(_ phrase: String) -> Bool {
        func isIn(_ text: String?) -> Bool {
            text.map { ArraySlice(searchable($0).utf8).offset(of: phrase) != nil } ?? false
        }
        return isIn(title) || isIn(author) || categories.contains(where: isIn) || isIn(content.map(HTML.plainText))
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
