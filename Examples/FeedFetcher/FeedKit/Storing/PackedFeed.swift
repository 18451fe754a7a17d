/// A feed as the store takes it, with each entry as a row of values for the `items` table.
///
/// Whoever parsed the feed packs it. Its many small strings are then freed on the thread that made them, and the
/// store's thread, through which every feed must pass, has only SQLite's work left.
package struct PackedFeed: Sendable {
    /// In the order of a row. An update takes those before `date`.
    private enum Column: Int, CaseIterable {
        case title, link, published, author, categories, enclosureURL, enclosureType, enclosureLength, content
        case date, key, guid
    }

    private static let width: Int = Column.allCases.count
    /// A guess at the bytes of an entry besides its content. Too low a one costs a copy.
    private static let usualHeadSize: Int = 384

    let title: String?
    let link: String?
    let icon: String?
    private(set) var values: PackedValues

    package init(_ feed: Feed) {
        (title, link, icon) = (feed.title, feed.link, feed.icon)
        let entries: Span<Entry> = feed.entries.span
        let textSize: Int = entries.indices.reduce(0) {
            $0 + Self.usualHeadSize + (entries[$1].content?.utf8.count ?? 0)
        }
        values = PackedValues(expecting: entries.count * Self.width, textSize: textSize)
        let now: Timestamp = .now
        for index: Int in entries.indices { append(entries[index], now: now) }
    }

    var entryCount: Int { values.count / Self.width }

    /// Where in `values` an entry's whole row is.
    func row(_ entry: Int) -> Range<Int> { entry * Self.width..<(entry + 1) * Self.width }

    /// The same for the columns that an edit can change.
    func editablePart(_ entry: Int) -> Range<Int> { row(entry).prefix(Column.date.rawValue) }

    func key(_ entry: Int) -> String { values.text(place(of: .key, in: entry)) ?? "" }

    /// Only the fields by which an entry is matched with an item.
    func comparableEntry(_ entry: Int) -> Entry {
        func text(_ column: Column) -> String? { values.text(place(of: column, in: entry)) }
        return Entry(
            id: text(.guid), title: text(.title), link: text(.link),
            published: values.integer(place(of: .published, in: entry)).map(Timestamp.init(seconds:)),
            content: text(.content))
    }

    private func place(of column: Column, in entry: Int) -> Int { entry * Self.width + column.rawValue }

    private mutating func append(_ entry: borrowing Entry, now: Timestamp) {
        values.append(.text(entry.title))
        values.append(.text(entry.link))
        values.append(.integer(entry.published?.seconds))
        values.append(.text(entry.author))
        values.append(.lines(entry.categories))
        values.append(.text(entry.enclosure?.url))
        values.append(.text(entry.enclosure?.type))
        values.append(.integer(entry.enclosure?.length))
        values.append(.text(entry.content))
        values.append(.integer((entry.published ?? now).seconds))
        values.append(.text(entry.key))
        values.append(.text(entry.id))
    }
}
