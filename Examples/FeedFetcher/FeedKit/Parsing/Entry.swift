/// One article of a feed. Every text but `content` is a single line with no control characters.
package struct Entry: Sendable, Equatable {
    package struct Enclosure: Sendable, Equatable {
        package var url: String
        package var type: String?
        package var length: Int?
    }

    /// The feed's own guid or id.
    package var id: String?
    package var title: String?
    package var link: String?
    package var published: Timestamp?
    package var author: String?
    package var categories: [String] = []
    /// HTML as the feed gave it, but with absolute links and no control characters.
    package var content: String?
    package var enclosure: Enclosure?

    /// What finds this entry again in a later fetch. Entries share a key only when a feed reuses an id.
    var key: String {
        if let id { return "id\n" + id }
        if link == nil && title == nil && published == nil {
            return "content\n\(enclosure?.url ?? "")\n\(content ?? "")"
        }
        return "head\n\(link ?? "")\n\(title ?? "")\n\(published.map { String($0.seconds) } ?? "")"
    }

    /// What tells apart the entries that share an id.
    var substance: [String?] { [link, title, content] }
}

extension [Entry] {
    /// Drops empty entries and repeats. Entries under one id stay if they differ in link, title or content.
    func distinct() -> [Entry] {
        var ids: Set<String> = Set(minimumCapacity: count)
        for index: Int in indices { if let id: String = self[index].id { ids.insert(id) } }
        if ids.count == count { return self }
        let keys: [String] = map(\.key)
        let uses: [String: Int] = Dictionary(keys.lazy.map { ($0, 1) }, uniquingKeysWith: +)
        var seen: Set<[String?]> = []
        return zip(self, keys).compactMap { (entry: Entry, key: String) -> Entry? in
            if entry.id == nil && entry == Entry() { return nil }
            if uses[key] == 1 { return entry }
            return seen.insert(entry.id == nil ? [key] : [key] + entry.substance).inserted ? entry : nil
        }
    }
}
