/// An XML element: a place in a ``Tree``. One inside an entry is valid only while that entry is being handed over.
struct Element {
    struct Children: Sequence, IteratorProtocol {
        fileprivate let tree: Tree
        fileprivate var index: Int
        fileprivate let end: Int

        mutating func next() -> FeedKit.Element? {
            guard index < end else { return nil }
            defer { index = tree.nodes[index].end }
            return FeedKit.Element(tree: tree, index: index)
        }
    }

    let tree: Tree
    let index: Int

    private var node: Tree.Node { tree.nodes[index] }

    var tag: Tag { node.tag }
    /// In lower case, without a prefix.
    var name: String { tree.names[node.name] }
    var hasChildren: Bool { node.end > index + 1 }
    var children: Children { Children(tree: tree, index: index + 1, end: node.end) }
    /// What relative links here are relative to.
    var base: String? { node.scope.base.map { tree.attributes[$0].value } ?? tree.url }
    /// Whether that comes from an `xml:base`.
    var hasStatedBase: Bool { node.scope.base != nil }
    var language: String? { node.scope.language.flatMap { tree.attributes[$0].value.singleLine } }

    var text: String { string(node.text).withoutCDATAMarkers }
    /// The text without white space at its ends. Keeping it past the entry would make the tree copy its characters.
    var trimmedBytes: ArraySlice<UInt8> {
        var range: Range<Int> = node.text
        while let first: Int = range.first, tree.characters[first] <= .space { range.removeFirst() }
        while let last: Int = range.last, tree.characters[last] <= .space { range.removeLast() }
        return tree.characters[range]
    }
    var line: String? {
        let tidy: String? = tree.characters.withUnsafeBufferPointer {
            let bytes: UnsafeBufferPointer<UInt8> = UnsafeBufferPointer(rebasing: $0[node.text])
            guard bytes.count <= Limit.lineLength, bytes.isTidyASCII, bytes[0] != .lessThan else { return nil }
            // A string that knows it is ASCII is hashed and compared without being normalised.
            return String(copying: UTF8Span(unchecked: bytes.span, isKnownASCII: true))
        }
        return tidy ?? text.singleLine
    }

    /// An attribute's value as one line, or nil if it is absent or blank. One with a prefix never hides a plain one.
    subscript(name: String) -> String? {
        var found: Int?
        for index: Int in node.attributes where tree.names[tree.attributes[index].name] == name {
            if !tree.attributes[index].hasPrefix { return tree.attributes[index].value.singleLine }
            found = found ?? index
        }
        return found.flatMap { tree.attributes[$0].value.singleLine }
    }

    func resolve(_ reference: String?) -> String? { reference.map { Link.resolve($0, against: base) } }

    func has(_ tag: Tag) -> Bool { node.childTags & tag.bit != 0 }

    func child(_ tag: Tag) -> Element? { first(tag) { $0 } }

    /// The first value that `reading` finds in a child, trying the tags in order.
    @inline(__always)
    func first<Value>(_ tags: Tag..., reading: (Element) throws -> Value?) rethrows -> Value? {
        let present: UInt64 = node.childTags
        for tag: Tag in tags where present & tag.bit != 0 {
            var child: Int = index + 1
            while let found: Int = nextChild(among: tag.bit, from: &child) {
                if let value: Value = try reading(Element(tree: tree, index: found)) { return value }
            }
        }
        return nil
    }

    /// Visits the children that have any of these tags, in document order.
    @inline(__always)
    func each(_ tags: Tag..., visit: (Element) -> Void) {
        let wanted: UInt64 = tags.reduce(0) { $0 | $1.bit } & node.childTags
        var child: Int = index + 1
        while wanted != 0, let found: Int = nextChild(among: wanted, from: &child) {
            visit(Element(tree: tree, index: found))
        }
    }

    /// Goes by index, because making an element of each child that it passes would retain the tree each time.
    private func nextChild(among tags: UInt64, from child: inout Int) -> Int? {
        while child < node.end {
            let candidate: Int = child
            child = tree.nodes[candidate].end
            if tree.nodes[candidate].tag.bit & tags != 0 { return candidate }
        }
        return nil
    }

    /// The one child that holds all of the content, if there is such a child.
    var onlyChild: Element? {
        guard hasChildren, tree.nodes[index + 1].end == node.end else { return nil }
        let inner: Range<Int> = tree.nodes[index + 1].text
        let around: String =
            string(node.text.lowerBound..<inner.lowerBound) + string(inner.upperBound..<node.text.upperBound)
        return around.trimmed == nil ? Element(tree: tree, index: index + 1) : nil
    }

    /// The content as HTML, for XHTML and for HTML that its author did not escape. `links` resolves the links in it.
    func markup(links: ContentLinks?) throws -> String {
        var html: String = ""
        try appendMarkup(to: &html, links: links)
        return html
    }

    private func appendMarkup(to html: inout String, links: ContentLinks?) throws {
        var position: Int = node.text.lowerBound
        for child: Element in children {
            html += string(position..<child.node.text.lowerBound).escapedForMarkup + "<" + child.name
            for attribute: Tree.Attribute in tree.attributes[child.node.attributes] {
                let name: String = tree.names[attribute.name]
                if attribute.hasPrefix && name == "base" { continue }
                let value: String? = try links?.resolved(
                    attribute.value, in: name, against: child.base, movesFragments: child.hasStatedBase)
                html += " \(name)=\"\((value ?? attribute.value).escapedForMarkup)\""
            }
            html += ">"
            try child.appendMarkup(to: &html, links: links)
            if !HTML.voidElements.contains(child.name) { html += "</\(child.name)>" }
            position = child.node.text.upperBound
        }
        html += string(position..<node.text.upperBound).escapedForMarkup
    }

    /// The parser has checked that its text is UTF-8, and a range starts and ends at a tag.
    private func string(_ range: Range<Int>) -> String {
        tree.characters.withUnsafeBufferPointer {
            let bytes: UnsafeBufferPointer<UInt8> = UnsafeBufferPointer(rebasing: $0[range])
            return String(copying: UTF8Span(unchecked: bytes.span))
        }
    }
}
