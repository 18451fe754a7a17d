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

    package init(_ document: Document) throws {
        let text: ArraySlice<UInt8> = document.utf8
        guard !text.isEmpty else { throw ParseError.empty }
        guard text.first == .lessThan else {
            try readPlainList(Charset.decode(document.bytes, contentType: nil)[...].string)
            return
        }
        do {
            let root: Element = try XMLReader.read(text, url: nil) { _ in () }.root
            guard root.tag == .opml else { throw ParseError.notAFeed }
            readOutlines(in: root, folder: [])
        } catch ParseError.webPage, ParseError.notAFeed {
            throw ParseError.notASubscriptionList
        }
    }

    private mutating func readOutlines(in parent: Element, folder: [String]) {
        for child: Element in parent.children {
            let title: String? = child["text"] ?? child["title"]
            let isFeed: Bool = ["rss", "atom"].contains(child["type"]?.lowercased())
            let address: String? = child.tag == .outline ? child["xmlurl"] ?? (isFeed ? child["url"] : nil) : nil
            if let address {
                lines.append(
                    Line(
                        address: address, title: title == address ? nil : title, link: child["htmlurl"], folder: folder)
                )
            }
            readOutlines(in: child, folder: address == nil ? folder + [title].compactMap { $0 } : folder)
        }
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
