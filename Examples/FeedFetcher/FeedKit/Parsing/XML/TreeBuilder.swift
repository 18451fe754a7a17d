import CLibXML2

/// Builds elements from libxml2's events. Each entry is handed over as it ends and then forgotten,
/// so a long feed never stands in memory as a tree.
final class TreeBuilder {
    /// libxml2 keeps one copy of each name, so within a document the addresses identify it.
    struct Name: Hashable {
        var local: UnsafePointer<xmlChar>
        var prefix: UnsafePointer<xmlChar>?
        var namespace: UnsafePointer<xmlChar>?
    }

    /// The root, once it has ended.
    private(set) var root: Element?
    private let url: String?
    private let onEntry: (Element) throws -> Void
    private let characters: Element.Characters = Element.Characters()
    private var open: [(element: Element, nodesBefore: Int)] = []
    private var nodes: Int = 0
    private var known: [Name: (tag: Tag, name: String)] = [:]
    /// The root's namespace and its usual prefix. They apply to elements with no namespace too.
    private var own: (namespace: UnsafePointer<xmlChar>?, prefix: String) = (nil, "")

    init(url: String?, size: Int, onEntry: @escaping (Element) throws -> Void) {
        self.url = url
        self.onEntry = onEntry
        characters.bytes.reserveCapacity(size)
    }

    /// Each attribute is five pointers: name, prefix, namespace, and the start and end of the value.
    func start(_ name: Name, attributes fields: UnsafeBufferPointer<UnsafePointer<xmlChar>?>) throws {
        let count: Int = fields.count / 5
        try Limit.depth.check(open.count + 1)
        try Limit.attributes.check(count)
        try Limit.elements.check(nodes + 1 + count)
        var base: String? = open.isEmpty ? url : open[open.count - 1].element.base
        var attributes: [Element.Attribute] = []
        // Prefixed attributes go last, so that they never hide a plain one of the same name.
        var extensions: [Element.Attribute] = []
        for index: Int in stride(from: 0, to: fields.count, by: 5) {
            guard let local: UnsafePointer<xmlChar> = fields[index],
                let first: UnsafePointer<xmlChar> = fields[index + 3],
                let end: UnsafePointer<xmlChar> = fields[index + 4]
            else { continue }
            let attribute: Element.Attribute = Element.Attribute(
                name: identify(Name(local: local)).name,
                value: String(decoding: UnsafeBufferPointer(start: first, count: end - first), as: UTF8.self))
            let prefix: String? = fields[index + 1].map { String(cString: $0) }
            if prefix == "xml", attribute.name == "base", let reference: String = attribute.value.singleLine {
                base = Link.resolve(reference, against: base)
            }
            if prefix == nil { attributes.append(attribute) } else { extensions.append(attribute) }
        }
        attributes += extensions
        if open.isEmpty { adoptRoot(name) }
        let (tag, spelling): (Tag, String) = identify(name)
        open.append(
            (Element(tag: tag, name: spelling, attributes: attributes, base: base, characters: characters), nodes))
        nodes += 1 + count
    }

    func add(_ text: UnsafeBufferPointer<UInt8>) { characters.bytes.append(contentsOf: text) }

    func end() throws {
        guard let (element, nodesBefore): (Element, Int) = open.popLast() else { return }
        element.close()
        guard let parent: Element = open.last?.element else { return root = element }
        switch (parent.tag, element.tag) {
        case (.channel, .item), (.rss, .item), (.rdf, .item), (.items, .item), (.atomFeed, .atomEntry):
            try onEntry(element)
            nodes = nodesBefore
        default: parent.children.append(element)
        }
    }

    private func adoptRoot(_ name: Name) {
        let local: String = String(cString: name.local).lowercased()
        own = (local == "rdf" ? nil : name.namespace, local == "feed" ? "atom:" : "")
        known = [:]
    }

    private func identify(_ name: Name) -> (tag: Tag, name: String) {
        if let identity: (tag: Tag, name: String) = known[name] { return identity }
        let local: String = String(cString: name.local).lowercased()
        let written: String? = name.prefix.map { String(cString: $0).lowercased() + ":" }
        let prefix: String?
        if let namespace: UnsafePointer<xmlChar> = name.namespace {
            prefix = namespace == own.namespace ? own.prefix : Tag.prefix(forNamespace: String(cString: namespace))
        } else {
            // A prefix that was never declared surely has its usual meaning.
            prefix = written ?? own.prefix
        }
        let identity: (tag: Tag, name: String) = (prefix.flatMap { Tag(rawValue: $0 + local) } ?? .unknown, local)
        known[name] = identity
        return identity
    }
}
