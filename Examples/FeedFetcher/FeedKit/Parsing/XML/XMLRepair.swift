/// Rewrites almost-XML as the well-formed XML that its author evidently meant.
///
/// It drops what comes before and after the root, comments, and all of the DTD but its plain entities; escapes `&` and `<` that
/// start nothing; quotes attributes; and closes what was left open. A document that just stops is
/// refused, since its missing entries would otherwise be taken as fetched.
struct XMLRepair {
    private struct StartTag {
        var name: String
        var attributes: [(name: String, value: ArraySlice<UInt8>)] = []
        var isEmpty: Bool = false
    }

    private struct OpenElement {
        var name: String
        /// The name in lower case.
        var key: String
        var isContainer: Bool
        /// Where in the output it starts.
        var start: Int
        /// Where the first field or entry after that starts. If it turns out to have no end tag, it ended there.
        var nextField: Int?
    }

    private static let roots: Set<String> = ["rss", "feed", "rdf", "channel", "opml"]
    /// These hold fields, and so keep them even without an end tag.
    private static let containers: Set<String> = roots.union(["item", "items", "entry", "outline"])
    /// A second one of these ends the first.
    private static let siblings: Set<String> = ["item", "entry", "p", "li"]

    private var input: ByteScanner
    private var output: EscapingWriter = EscapingWriter()
    private var open: [OpenElement] = []
    private var lateEndTags: [(offset: Int, markup: String)] = []
    private var entities: [(name: String, value: ArraySlice<UInt8>)] = []
    private var hasRoot: Bool = false

    static func repair(_ text: ArraySlice<UInt8>) throws -> [UInt8] {
        var repair: XMLRepair = XMLRepair(input: ByteScanner(text))
        try repair.run()
        repair.output.insert(repair.lateEndTags)
        return repair.output.bytes
    }

    private mutating func run() throws {
        while !hasRoot || !open.isEmpty {
            let text: ArraySlice<UInt8> = input.take { $0 != .lessThan }
            if hasRoot { try output.writeText(text) }
            guard input.skip("<") else { break }
            try readMarkup()
        }
        guard hasRoot else { throw ParseError.notAFeed }
        guard open.isEmpty else { throw ParseError.cutShort }
    }

    private mutating func readMarkup() throws {
        if input.skip("![cdata[") {
            guard let text: ArraySlice<UInt8> = input.take(through: "]]>") else { throw ParseError.cutShort }
            if hasRoot { output.writeLiteral(text) }
        } else if input.skip("!--") {
            guard input.take(through: "-->") != nil else { throw ParseError.cutShort }
        } else if input.skip("!entity") {
            try output.countRepair()
            try readEntity()
        } else if input.skip("!doctype") {
            input.skipSpace()
            if !hasRoot && input.skip("html") { throw ParseError.webPage }
            input.take { !$0.isAny(of: "[>") }
            input.advance()
        } else if input.skip("?") {
            input.take { !$0.isAny(of: "<>") }
            input.skip(">")
        } else if let name: String = readEndTag() {
            if open.last?.key != name { try output.countRepair() }
            end(name)
        } else if let tag: StartTag = try readStartTag() {
            try start(tag)
        } else if hasRoot {
            try output.countRepair()
            output.write("&lt;")
        }
    }

    /// Reads what follows `<!ENTITY`. Only a value given in place counts: one that names a file or URL is ignored.
    private mutating func readEntity() throws {
        input.skipSpace()
        let name: String = input.take(while: EscapingWriter.isInName).string
        input.skipSpace()
        guard let quote: UInt8 = input.peek, quote == .quote || quote == .apostrophe else { return }
        input.advance()
        let value: ArraySlice<UInt8> = input.take { $0 != quote }
        guard !hasRoot, let first: UInt8 = name.utf8.first, first.isLetter || first == UInt8(ascii: "_"),
            !["lt", "gt", "amp", "quot", "apos"].contains(name), output.entities.insert(name).inserted
        else { return }
        entities.append((name, value))
        try Limit.names.check(entities.count)
    }

    /// Their values are written as text, so that no entity can hide markup from the limits.
    private mutating func writeEntities() throws {
        guard !entities.isEmpty else { return }
        output.write("<!DOCTYPE root [")
        for (name, value): (String, ArraySlice<UInt8>) in entities {
            output.write("<!ENTITY \(name) \"")
            try output.writeText(value)
            output.write("\">")
        }
        output.write("]>")
    }

    private mutating func start(_ tag: StartTag) throws {
        let key: String = tag.name.lowercased()
        let local: String = Self.localName(key)
        if !hasRoot {
            if key == "html" || key == "body" { throw ParseError.webPage }
            let isAtomEntry: Bool = local == "entry" && tag.attributes.contains { $0.value.offset(of: "/Atom") != nil }
            guard Self.roots.contains(local) || isAtomEntry else { return }
            hasRoot = true
            try writeEntities()
        }
        if Self.siblings.contains(key) { end(key, isStated: false) }
        let start: Int = output.bytes.count
        if Self.containers.contains(local) || Self.isField(key) {
            for index: Int in open.indices where open[index].nextField == nil { open[index].nextField = start }
        }
        output.write("<" + tag.name)
        for (name, value): (String, ArraySlice<UInt8>) in tag.attributes {
            output.write(" \(name)=\"")
            try output.writeText(value)
            output.write("\"")
        }
        let pointsElsewhere: Bool =
            (key == "link" || key == "enclosure") && tag.attributes.contains { $0.name == "href" || $0.name == "url" }
        if tag.isEmpty || pointsElsewhere || HTML.voidElements.contains(key) { return output.write("/>") }
        output.write(">")
        open.append(OpenElement(name: tag.name, key: key, isContainer: Self.containers.contains(local), start: start))
        try Limit.depth.check(open.count)
    }

    /// Closes the innermost open element of this name and all inside it. With none open, it does nothing.
    /// Nor does a field or a piece of HTML end from inside an entry that began after it.
    private mutating func end(_ key: String, isStated: Bool = true) {
        guard let index: Int = open.lastIndex(where: { $0.key == key }),
            open[index].isContainer || !open[index...].contains(where: \.isContainer)
        else { return }
        // The fields inside an element that keeps them cannot mark the end of any around it.
        var keeper: Int = Int.max
        while open.count > index {
            let element: OpenElement = open.removeLast()
            if open.count > index || !isStated, !element.isContainer, let end: Int = element.nextField, end <= keeper {
                lateEndTags.append((end, "</\(element.name)>"))
            } else {
                output.write("</\(element.name)>")
                keeper = element.start
            }
        }
        for outer: Int in open.indices where open[outer].nextField ?? 0 > keeper { open[outer].nextField = nil }
        // Nothing is missing from a feed that lacks only the end tag of its wrapper.
        if key == "channel", open.count == 1, open[0].key == "rss", input.rest.allSatisfy({ $0 <= .space }) {
            end("rss")
        }
    }

    private static func localName(_ key: String) -> String { String(key.split(separator: ":").last ?? "") }

    /// Whether a feed or an entry has such children. The parts of a person or of a picture belong to those.
    private static func isField(_ key: String) -> Bool {
        let isKnown: Bool = Tag(rawValue: key) != nil || Tag(rawValue: "atom:" + key) != nil
        return (isKnown || (key.contains(":") && !HTML.isElement(localName(key))))
            && !["name", "email", "uri", "url", "source"].contains(localName(key))
    }

    private mutating func readEndTag() -> String? {
        var ahead: ByteScanner = input
        guard ahead.skip("/"), let name: String = Self.readName(&ahead) else { return nil }
        ahead.skipSpace()
        guard ahead.skip(">") else { return nil }
        input = ahead
        return name.lowercased()
    }

    /// Returns nil, having read nothing, when the bracket is text, as in "a<b" or "Ann <ann@example.org>".
    private mutating func readStartTag() throws -> StartTag? {
        var ahead: ByteScanner = input
        guard let name: String = Self.readName(&ahead) else { return nil }
        if open.last?.key == "title" && !HTML.isElement(name) { return nil }
        var tag: StartTag = StartTag(name: name)
        for count: Int in 0... {
            try Limit.attributes.check(count)
            ahead.skipSpace()
            tag.isEmpty = ahead.skip("/>")
            if tag.isEmpty || ahead.skip(">") { break }
            guard let key: String = Self.readName(&ahead) else { return nil }
            ahead.skipSpace()
            guard let value: ArraySlice<UInt8> = ahead.skip("=") ? Self.readValue(&ahead) : [] else { return nil }
            if !tag.attributes.contains(where: { $0.name == key }) { tag.attributes.append((key, value)) }
        }
        input = ahead
        return tag
    }

    private static func readName(_ input: inout ByteScanner) -> String? {
        guard let first: UInt8 = input.peek, first.isLetter || first == UInt8(ascii: "_") else { return nil }
        return input.take { $0.isLetter || $0.isDigit || $0.isAny(of: "_-.:") }.string
    }

    private static func readValue(_ input: inout ByteScanner) -> ArraySlice<UInt8>? {
        input.skipSpace()
        guard let quote: UInt8 = input.peek, quote == .quote || quote == .apostrophe else {
            let value: ArraySlice<UInt8> = input.take { $0 > .space && !$0.isAny(of: "<>") }
            guard value.last == UInt8(ascii: "/"), input.peek == .greaterThan else { return value }
            input.advance(by: -1)
            return value.dropLast()
        }
        input.advance()
        let start: ArraySlice<UInt8> = input.rest
        // A quote ends the value only if the tag goes on properly after it: text="The "best" blog" is one value.
        for _ in 0..<16 {
            input.take { $0 != quote }
            guard input.next() != nil else { return nil }
            let value: ArraySlice<UInt8> = start.dropLast(input.rest.count + 1)
            if tagGoesOn(at: input) { return value }
            if value.contains(.lessThan) { return nil }
        }
        return nil
    }

    private static func tagGoesOn(at position: ByteScanner) -> Bool {
        var ahead: ByteScanner = position
        repeat {
            ahead.skipSpace()
            if ahead.peek?.isAny(of: "=/>") == true { return true }
        } while readName(&ahead) != nil
        return false
    }
}
