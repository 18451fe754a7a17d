import CoKitLinux

/// The elements of a document, as flat arrays in document order, so that reading one allocates nothing.
///
/// Each entry is handed over as it ends and then cut off the arrays, so a long feed never stands in memory whole.
final class Tree: XMLConsumer {
    struct Node {
        var tag: Tag
        /// An index into `names`.
        var name: Int
        var scope: Scope
        /// The bits of the children's tags.
        var childTags: UInt64 = 0
        /// The node after its last descendant.
        var end: Int = 0
        var attributes: Range<Int>
        var text: Range<Int>

        fileprivate mutating func close(before next: Int, textEnd: Int) {
            (end, text) = (next, text.lowerBound..<textEnd)
        }
    }

    /// What an element inherits, as the indices of the attributes `xml:base` and `xml:lang` that are in force.
    struct Scope {
        var base: Int?
        var language: Int?
    }

    struct Attribute {
        var name: Int
        var hasPrefix: Bool
        var value: String
    }

    private typealias Identity = (tag: Tag, name: Int)

    let url: String?
    // One parse owns the tree and changes one array at a time, so they go without run-time checks of that.
    @exclusivity(unchecked) private(set) var nodes: [Node] = []
    @exclusivity(unchecked) private(set) var attributes: [Attribute] = []
    /// The document's text without its tags. Text that nobody asks for is never made into a string.
    @exclusivity(unchecked) private(set) var characters: [UInt8] = []
    /// In lower case, without a prefix.
    @exclusivity(unchecked) private(set) var names: [String] = []
    @exclusivity(unchecked) private var open: [Int] = []
    @exclusivity(unchecked) private var known: [XMLRawName: Identity] = [:]
    /// The names last seen, by their addresses. A feed repeats a dozen names, and this spares hashing them.
    @exclusivity(unchecked) private var recent: [(name: XMLRawName, identity: Identity)?] = Array(
        repeating: nil, count: 256)
    /// The root's namespace and its usual prefix. They apply to elements with no namespace too.
    private var own: (namespace: UnsafePointer<UInt8>?, prefix: String) = (nil, "")
    private let onEntry: (Element) throws -> Void

    init(url: String?, onEntry: @escaping (Element) throws -> Void) {
        self.url = url
        self.onEntry = onEntry
    }

    func start(_ name: XMLRawName, attributes raw: XMLRawAttributes, namespacesInScope: Int) throws {
        try Limit.namespaces.check(namespacesInScope)
        try Limit.attributes.check(raw.count)
        try Limit.elements.check(nodes.count + attributes.count + 1 + raw.count)
        if open.isEmpty { adoptRoot(name) }
        var scope: Scope = open.isEmpty ? Scope() : nodes[open[open.count - 1]].scope
        let first: Int = attributes.count
        for index: Int in 0..<raw.count { add(raw[index], to: &scope) }
        let (tag, spelling): (Tag, Int) = identify(name)
        open.append(nodes.count)
        nodes.append(
            Node(
                tag: tag, name: spelling, scope: scope, attributes: first..<attributes.count,
                text: characters.count..<characters.count))
    }

    func add(text: UnsafeBufferPointer<UInt8>) { characters.append(contentsOf: text) }

    func end() throws {
        let index: Int = open.removeLast()
        nodes[index].close(before: nodes.count, textEnd: characters.count)
        let node: Node = nodes[index]
        switch (open.last.map { nodes[$0].tag }, node.tag) {
        case (.channel?, .item), (.rss?, .item), (.rdf?, .item), (.items?, .item), (.atomFeed?, .atomEntry):
            try onEntry(Element(tree: self, index: index))
            nodes.removeLast(nodes.count - index)
            attributes.removeLast(attributes.count - node.attributes.lowerBound)
            characters.removeLast(node.text.count)
        case (nil, .atomEntry): try onEntry(Element(tree: self, index: index))
        case (nil, _): break
        default: nodes[open[open.count - 1]].childTags |= node.tag.bit
        }
    }

    private func add(_ raw: (name: XMLRawName, value: UnsafeBufferPointer<UInt8>), to scope: inout Scope) {
        var attribute: Attribute = Attribute(
            name: identify(raw.name).name, hasPrefix: raw.name.prefix != nil,
            value: String(copying: UTF8Span(unchecked: raw.value.span, isKnownASCII: raw.value.isTidyASCII)))
        if let prefix: UnsafePointer<UInt8> = raw.name.prefix, String(cString: prefix) == "xml" {
            if names[attribute.name] == "lang" { scope.language = attributes.count }
            if names[attribute.name] == "base", let reference: String = attribute.value.singleLine {
                attribute.value = Link.resolve(reference, against: scope.base.map { attributes[$0].value } ?? url)
                scope.base = attributes.count
            }
        }
        attributes.append(attribute)
    }

    private func adoptRoot(_ name: XMLRawName) {
        let local: String = String(cString: name.local).lowercased()
        // An entry alone is Atom by its namespace only, since other formats use that word too.
        let isAtom: Bool = local == "feed" || (local == "entry" && prefix(of: name) == "atom:")
        own = (local == "rdf" ? nil : name.namespace, isAtom ? "atom:" : "")
    }

    private func identify(_ name: XMLRawName) -> Identity {
        let slot: Int = Int(bitPattern: name.local) & (recent.count - 1)
        if let last: (name: XMLRawName, identity: Identity) = recent[slot], last.name == name { return last.identity }
        let identity: Identity = known[name] ?? learn(name)
        recent[slot] = (name, identity)
        return identity
    }

    private func learn(_ name: XMLRawName) -> Identity {
        let local: String = String(cString: name.local).lowercased()
        let identity: Identity = (prefix(of: name).flatMap { Tag(rawValue: $0 + local) } ?? .unknown, names.count)
        names.append(local)
        known[name] = identity
        return identity
    }

    /// The usual prefix of a name's namespace. One that was never declared surely has its usual meaning.
    private func prefix(of name: XMLRawName) -> String? {
        guard let namespace: UnsafePointer<UInt8> = name.namespace else {
            return name.prefix.map { String(cString: $0).lowercased() + ":" } ?? own.prefix
        }
        return namespace == own.namespace ? own.prefix : Tag.prefix(forNamespace: String(cString: namespace))
    }
}
