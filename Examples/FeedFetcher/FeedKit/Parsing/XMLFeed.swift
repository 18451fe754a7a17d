import Foundation

/// Reads every version of RSS and Atom. Feeds mix the vocabularies, so each field has one list of
/// elements in order of preference. Only an entry's own children count, never deeper ones of the same name.
enum XMLFeed {
    private struct Drafts {
        var entries: [Entry] = []
        /// The dates that must wait for the feed's language, which may be stated after their entries.
        var dates: [(entry: Int, text: String, language: String?)] = []

        mutating func finish(language: String?, author: String?) -> [Entry] {
            for date: (entry: Int, text: String, language: String?) in dates
            where entries[date.entry].published == nil {
                let moment: Timestamp? = Timestamp(parsing: date.text, language: date.language ?? language)
                if moment?.isPlaceholder == false { entries[date.entry].published = moment }
            }
            for index: Int in entries.indices where entries[index].author == nil { entries[index].author = author }
            return entries
        }
    }

    static func read(_ text: ArraySlice<UInt8>, url: String?, links: ContentLinks) throws -> Feed {
        let root: Element
        var found: Drafts
        (root, found) = try XMLReader.read(text, url: url, into: Drafts()) { try add($1, to: &$0, links: links) }
        let channel: Element
        switch root.tag {
        case .atomFeed, .channel: channel = root
        case .atomEntry:
            // An entry may be a document by itself. Its source then describes the feed.
            guard let source: Element = root.child(.atomSource) else {
                return Feed(entries: found.finish(language: nil, author: nil))
            }
            channel = source
        case .rss, .rdf:
            guard root.child(.channel) != nil || !found.entries.isEmpty else { throw ParseError.notAFeed }
            channel = root.child(.channel) ?? root
        case .opml: throw ParseError.subscriptionList
        default: throw root.name == "html" ? ParseError.webPage : ParseError.notAFeed
        }
        let entries: [Entry] = found.finish(
            language: channel.first(.language, .dcLanguage, reading: \.line),
            author: channel.tag == .atomFeed ? author(of: channel).flatMap(Limit.inheritable) : nil)
        return Feed(
            title: title(of: channel), link: link(of: channel), icon: icon(of: channel) ?? icon(of: root),
            address: channel.first(.atomLink) { relation(of: $0) == "self" ? $0.resolve($0["href"]) : nil },
            newAddress: channel.first(.itunesNewFeedURL) { $0.resolve($0.line) }, entries: entries)
    }

    private static func add(_ item: Element, to drafts: inout Drafts, links: ContentLinks) throws {
        var waiting: Int = 0
        let published: Timestamp? = item.first(
            .pubDate, .atomPublished, .atomIssued, .dcDate, .dcIssued, .dcCreated, .atomUpdated, .atomModified,
            .dcModified, .atomCreated
        ) { (date: Element) -> Timestamp? in
            if waiting == 0, let moment: Timestamp = Timestamp(parsingEnglish: date.trimmedBytes) {
                return moment.isPlaceholder ? nil : moment
            }
            guard waiting < 4, let text: String = date.line else { return nil }
            let language: String? = item.first(.dcLanguage, .language, reading: \.line) ?? date.language
            drafts.dates.append((drafts.entries.count, text, language))
            waiting += 1
            return nil
        }
        let entry: Entry = Entry(
            id: item.first(.guid, .atomID) { $0.line } ?? item["about"],
            title: title(of: item),
            link: link(of: item) ?? item.first(.atomContent) { $0.resolve($0["src"]) } ?? permalink(of: item),
            published: published,
            author: author(of: item) ?? item.first(.atomSource, reading: author),
            categories: categories(of: item),
            content: try item.first(
                .contentEncoded, .atomContent, .xhtmlBody, .description, .atomSummary, .dcDescription, .itunesSummary
            ) { try $0.html(links: links) } ?? media(.mediaDescription, of: item) { $0.textAsHTML }
                ?? item.first(.atomContent) { $0.dataAsHTML },
            enclosure: enclosure(of: item))
        drafts.entries.append(entry)
    }

    private static func title(of parent: Element) -> String? {
        parent.first(.title, .atomTitle, .dcTitle, .itunesTitle) { $0.titleText }
            ?? media(.mediaTitle, of: parent) { $0.titleText }
    }

    /// Video feeds may have no other text than what describes the video.
    private static func media(_ tag: Tag, of parent: Element, reading: (Element) -> String?) -> String? {
        parent.first(tag, reading: reading)
            ?? parent.first(.mediaGroup, .mediaContent) { media(tag, of: $0, reading: reading) }
    }

    private static func link(of parent: Element) -> String? {
        parent.first(.link) { $0.resolve($0.line ?? $0["href"]) }
            ?? parent.first(.atomLink) { $0["type"]?.contains("html") == false ? nil : alternate($0) }
            ?? parent.first(.atomLink, reading: alternate)
    }

    private static func alternate(_ link: Element) -> String? {
        relation(of: link) == "alternate" ? link.resolve(link["href"] ?? link.line) : nil
    }

    /// A relation may be spelled as a URL that ends in its registered name.
    private static func relation(of link: Element) -> String {
        link["rel"]?.lowercased().replacing("http://www.iana.org/assignments/relation/", with: "") ?? "alternate"
    }

    private static func permalink(of item: Element) -> String? {
        let address: String? =
            item.first(.guid, .atomID) { $0["ispermalink"]?.lowercased() == "false" ? nil : $0.line } ?? item["about"]
        return address.flatMap { Link.isWeb($0) ? $0 : nil }
    }

    private static func icon(of channel: Element) -> String? {
        channel.first(.atomIcon, .image, .atomLogo, .itunesImage) { (image: Element) -> String? in
            let inline: String? = image.hasChildren ? nil : image.line
            return image.resolve(image.child(.url)?.line ?? image["href"] ?? image["resource"] ?? inline)
        }
    }

    private static func author(of parent: Element) -> String? {
        for tag: Tag in authorTags where parent.has(tag) {
            var names: String?
            parent.each(tag) { (person: Element) in
                guard let name: String = person.first(.atomName, .name, .atomEmail, reading: \.label) ?? person.label
                else { return }
                if names == nil { names = name } else { names? += ", " + name }
            }
            if let names { return names }
        }
        return nil
    }

    private static let authorTags: [Tag] = [.atomAuthor, .dcCreator, .author, .dcAuthor, .itunesAuthor]

    private static func categories(of item: Element) -> [String] {
        var names: [String] = []
        item.each(.category, .atomCategory, .dcSubject) {
            if let name: String = $0["term"] ?? $0["label"] ?? $0.label { names.append(name) }
        }
        return names.withoutRepeats()
    }

    private static func enclosure(of item: Element) -> Entry.Enclosure? {
        var files: [Entry.Enclosure] = []
        func add(_ file: Element) {
            guard file.tag != .atomLink || relation(of: file) == "enclosure",
                let url: String = file.resolve(file["url"] ?? file["href"] ?? file["resource"])
            else { return }
            let length: Int? = (file["length"] ?? file["filesize"]).flatMap { Int($0) }
            files.append(Entry.Enclosure(url: url, type: file["type"], length: length))
        }
        item.each(.enclosure, visit: add)
        item.each(.atomLink, visit: add)
        item.each(.mediaContent, visit: add)
        item.each(.mediaGroup) { $0.each(.mediaContent, visit: add) }
        return files.foremost
    }
}
