import Foundation

/// The feeds named by an OPML file, or by a file of one URL a line as newsboat writes it.
package struct SubscriptionList: Sendable {
    package struct Line: Sendable, Equatable {
        /// As written, and not yet checked.
        package var address: String
        package var title: String?
        package var link: String?
        /// The enclosing folders, outermost first.
        package var folder: [String] = []
        /// The line number, in a plain list.
        package var number: Int?
    }

    package private(set) var lines: [Line] = []
    /// What the list holds that is not a subscription, each with the reason.
    package private(set) var skipped: [String] = []

    package init(_ document: Document) throws {
        let text: ArraySlice<UInt8> = try document.text()
        guard !text.isEmpty else { throw ParseError.empty }
        guard text.first == .lessThan else {
            try readPlainList(document.decoded()[...].string)
            return
        }
        do {
            let root: Element = try XMLReader.read(text, url: nil, into: ()) { _, _ in }.root
            guard root.tag == .opml else { throw ParseError.notAFeed }
            readOutlines(in: root, folder: [], isComment: false)
        } catch ParseError.webPage, ParseError.notAFeed {
            throw ParseError.notASubscriptionList
        }
    }

    private mutating func readOutlines(in parent: Element, folder: [String], isComment parentIsComment: Bool) {
        for child: Element in parent.children {
            let title: String? = child["text"] ?? child["title"]
            let address: String? = child.tag == .outline ? child["xmlurl"] ?? child["url"] : nil
            let isComment: Bool = parentIsComment || ["true", "1", "yes"].contains(child["iscomment"]?.lowercased())
            if child.tag == .outline, address != nil || !child.hasChildren {
                if let reason: String = isComment ? "it is commented out" : Self.objection(to: child, at: address) {
                    let names: [String?] = [title.map { "'\($0)'" }, address ?? child["htmlurl"]]
                    let name: String = names.compactMap { $0.map(Address.hidingPassword) }.joined(separator: " ")
                    skipped.append("\(name.trimmed ?? "an empty outline"): \(reason)")
                } else if let address {
                    let title: String? = title == address ? nil : title
                    let place: [String] = folder.isEmpty ? Self.folder(inCategory: child["category"] ?? "") : folder
                    lines.append(Line(address: address, title: title, link: child["htmlurl"], folder: place))
                }
            }
            let inner: [String] = address == nil ? folder + [title].compactMap { $0 } : folder
            readOutlines(in: child, folder: inner, isComment: isComment)
        }
    }

    /// The first path of a list such as `/Garden/Trees,/Weekly`.
    private static func folder(inCategory list: String) -> [String] {
        list.split(separator: ",").lazy.map { $0.split(separator: "/").compactMap { String($0).trimmed } }
            .first { !$0.isEmpty }.map { Array($0.prefix(Limit.depth.maximum / 2)) } ?? []
    }

    /// Why an outline is not a subscription. A link to a site is one, since fetching it finds the site's feed.
    private static func objection(to outline: Element, at address: String?) -> String? {
        guard let address else { return "it has no feed address" }
        let type: String = outline["type"]?.lowercased() ?? "link"
        let isList: Bool = outline["xmlurl"] == nil && Link.url(address)?.pathExtension.lowercased() == "opml"
        if type == "include" || isList { return "it includes another list; download that and import it" }
        let isFeed: Bool = outline["xmlurl"] != nil || ["link", "rss", "atom", "rdf", "feed", "json"].contains(type)
        return isFeed ? nil : "its type is '\(type)', which is not a feed"
    }

    /// After the URL come tags: `~Name` is the title, `!` hides the feed, and the first other one is its folder.
    private mutating func readPlainList(_ text: String) throws {
        guard !text.utf8.contains(0) else { throw ParseError.notASubscriptionList }
        let rows: [Substring] = text.split(omittingEmptySubsequences: false, whereSeparator: \.isNewline)
        for (index, row): (Int, Substring) in rows.enumerated() {
            let words: [String] = Self.words(in: String(row).singleLine ?? "")
            guard let address: String = words.first else { continue }
            let tags: ArraySlice<String> = words.dropFirst()
            lines.append(
                Line(
                    address: address,
                    title: tags.first { $0.hasPrefix("~") }.flatMap { String($0.dropFirst()).trimmed },
                    folder: Array(tags.filter { !$0.hasPrefix("~") && !$0.hasPrefix("!") }.prefix(1)),
                    number: index + 1))
            try Limit.entries.check(lines.count)
        }
    }

    /// Splits at spaces, except inside double quotes. A word that starts with `#` begins a comment.
    private static func words(in row: String) -> [String] {
        var input: ByteScanner = ByteScanner(row)
        var words: [String] = []
        while let first: UInt8 = input.peek, first != UInt8(ascii: "#") {
            var word: [UInt8] = []
            let end: UInt8 = input.skip("\"") ? .quote : .space
            while let byte: UInt8 = input.next(), byte != end {
                word.append(byte == .backslash && end == .quote ? input.next() ?? byte : byte)
            }
            if let text: String = word[...].string.trimmed { words.append(text) }
            input.skipSpace()
        }
        return words
    }
}
