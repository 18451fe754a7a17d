import Foundation

/// Reads JSON Feed 1 and 1.1. A field of the wrong type counts as absent, and costs no other field.
enum JSONFeed {
    static func read(_ text: ArraySlice<UInt8>) throws -> Feed {
        let root: Object
        do {
            root = try JSONDecoder().decode(Object.self, from: Data(try JSONRepair.repair(text)))
        } catch DecodingError.dataCorrupted(let context) {
            let detail: Any? = (context.underlyingError as NSError?)?.userInfo[NSDebugDescriptionErrorKey]
            throw ParseError.malformed("invalid JSON: \(detail as? String ?? context.debugDescription)")
        }
        guard root.line("version")?.contains("jsonfeed") == true || root.line("title") != nil,
            var items: any UnkeyedDecodingContainer = try? root.fields?.nestedUnkeyedContainer(forKey: Key("items"))
        else { throw ParseError.notAFeed }
        try Limit.entries.check(items.count ?? 0)

        let feedAuthor: String? = author(of: root).flatMap(Limit.inheritable)
        let language: String? = root.line("language")
        var entries: [Entry] = []
        while !items.isAtEnd {
            entries.append(entry(try items.decode(Object.self), feedAuthor: feedAuthor, feedLanguage: language))
        }
        return Feed(
            title: root.line("title"), link: root.line("home_page_url"),
            icon: root.line("favicon") ?? root.line("icon"), address: root.line("feed_url"), entries: entries)
    }

    private static func entry(_ item: Object, feedAuthor: String?, feedLanguage: String?) -> Entry {
        var entry: Entry = Entry(
            id: item.line("id"),
            title: item.line("title"),
            link: item.line("url") ?? item.line("external_url"),
            published: ["date_published", "date_modified"].lazy.compactMap(item.line).compactMap {
                Timestamp(parsing: $0, language: item.line("language") ?? feedLanguage)
            }.first { !$0.isPlaceholder },
            categories: item.list("tags", of: String?.self).compactMap { $0?.singleLine }.withoutRepeats(),
            content: item.text("content_html").flatMap(HTML.cleaned)
                ?? (item.text("content_text") ?? item.text("summary")).map(HTML.fromPlainText),
            enclosure: item.list("attachments", of: Object.self).compactMap(enclosure).foremost)
        if entry != Entry() { entry.author = author(of: item) ?? feedAuthor }
        return entry
    }

    private static func author(of parent: Object) -> String? {
        let names: [String] = parent.list("authors", of: Object.self).compactMap { $0.line("name") }
        if !names.isEmpty { return names.joined(separator: ", ") }
        return parent.value("author", as: Object.self)?.line("name") ?? parent.line("author")
    }

    private static func enclosure(_ file: Object) -> Entry.Enclosure? {
        file.line("url").map {
            Entry.Enclosure(
                url: $0, type: file.line("mime_type"), length: file.line("size_in_bytes").flatMap { Int($0) })
        }
    }
}

private struct Key: CodingKey {
    let stringValue: String
    var intValue: Int? { nil }

    init(_ name: String) { stringValue = name }
    init?(stringValue: String) { self.init(stringValue) }
    init?(intValue: Int) { nil }
}

/// A JSON object whose fields are decoded when asked for. Any other value reads as one with no fields.
private struct Object: Decodable {
    let fields: KeyedDecodingContainer<Key>?

    init(from decoder: any Decoder) { fields = try? decoder.container(keyedBy: Key.self) }

    func value<Value: Decodable>(_ name: String, as type: Value.Type) -> Value? {
        try? fields?.decodeIfPresent(type, forKey: Key(name))
    }

    func list<Value: Decodable>(_ name: String, of type: Value.Type) -> [Value] { value(name, as: [Value].self) ?? [] }

    func text(_ name: String) -> String? { value(name, as: String.self)?.withoutControls.withoutCDATAMarkers.trimmed }

    /// Numbers count as text, as the format asks for ids.
    func line(_ name: String) -> String? {
        text(name)?.singleLine ?? value(name, as: Decimal.self)?.description
    }
}
