/// A feed as the store takes it, with each entry as a row of values for the `items` table.
///
/// Whoever parsed the feed packs it. Its many small strings are then freed on the thread that made them, and the
/// store's thread, through which every feed must pass, has only SQLite's work left.
package struct PackedFeed: Sendable {
    /// In the order of a row. An update takes those before `date`, and the last goes into a table of its own.
    private enum Column: Int, CaseIterable {
        case guid, title, link, published, author, categories, enclosureURL, enclosureType, enclosureLength, content
        case date, searchText
    }

    private static let width: Int = Column.allCases.count
    /// A guess at the bytes of an entry besides its content. Too low a one costs a copy.
    private static let usualHeadSize: Int = 384

    let title: String?
    let link: String?
    let icon: String?
    let newAddress: String?
    private(set) var values: PackedValues

    package init(_ feed: Feed) {
        (title, link, icon, newAddress) = (feed.title, feed.link, feed.icon, feed.newAddress)
        let entries: Span<Entry> = feed.entries.span
        let textSize: Int = entries.indices.reduce(0) {
            $0 + Self.usualHeadSize + 2 * (entries[$1].content?.utf8.count ?? 0)
        }
        values = PackedValues(expecting: entries.count * Self.width, textSize: textSize)
        let now: Timestamp = .now
        for index: Int in entries.indices { append(entries[index], now: now) }
    }

    var entries: Range<Int> { 0..<values.count / Self.width }

    /// Where in `values` an entry's row of `items` is.
    func row(_ entry: Int) -> Range<Int> { place(of: .guid, in: entry)..<place(of: .searchText, in: entry) }

    /// The same for the columns that an edit can change.
    func editablePart(_ entry: Int) -> Range<Int> { row(entry).prefix(Column.date.rawValue) }

    func searchText(_ entry: Int) -> Range<Int> { row(entry).upperBound..<row(entry).upperBound + 1 }

    func content(_ entry: Int) -> String? { values.text(place(of: .content, in: entry)) }

    func fingerprint(_ entry: Int) -> Fingerprint {
        func text(_ column: Column) -> String? { values.text(place(of: column, in: entry)) }
        return Fingerprint(
            Entry(
                id: text(.guid), title: text(.title), link: text(.link),
                published: values.integer(place(of: .published, in: entry)).map(Timestamp.init(seconds:)),
                content: text(.content), enclosure: text(.enclosureURL).map { Entry.Enclosure(url: $0) }))
    }

    private func place(of column: Column, in entry: Int) -> Int { entry * Self.width + column.rawValue }

    private mutating func append(_ entry: borrowing Entry, now: Timestamp) {
        values.append(.text(entry.id))
        values.append(.text(entry.title))
        values.append(.text(entry.link))
        values.append(.integer(entry.published?.seconds))
        values.append(.text(entry.author))
        values.append(.lines(entry.categories))
        values.append(.text(entry.enclosure?.url))
        values.append(.text(entry.enclosure?.type))
        values.append(.integer(entry.enclosure?.length))
        values.append(.text(entry.content.flatMap { HTML.isBlank($0) ? nil : $0 }))
        // An item from the future would stay on top, and never be old enough to prune.
        values.append(.integer(min(entry.published?.seconds ?? .max, now.seconds)))
        values.append(.text(SearchText.of([entry.title, entry.author] + entry.categories, html: entry.content)))
    }
}
