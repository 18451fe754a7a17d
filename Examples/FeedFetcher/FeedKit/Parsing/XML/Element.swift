/// An XML element. Its text is a range of one buffer for the whole document, so text that nobody
/// asks for is never made into a string.
final class Element {
    /// The characters of a document, without its tags.
    final class Characters {
        var bytes: [UInt8] = []
    }

    struct Attribute {
        /// In lower case, without a prefix.
        var name: String
        var value: String
    }

    let tag: Tag
    /// In lower case, without a prefix.
    let name: String
    /// What relative links here are relative to.
    let base: String?
    private let attributes: [Attribute]
    private let characters: Characters
    private let start: Int
    private var end: Int
    var children: [Element] = []

    init(tag: Tag, name: String, attributes: [Attribute], base: String?, characters: Characters) {
        self.tag = tag
        self.name = name
        self.attributes = attributes
        self.base = base
        self.characters = characters
        start = characters.bytes.count
        end = start
    }

    func close() { end = characters.bytes.count }

    var text: String { characters.bytes[start..<end].string }
    var line: String? { text.singleLine }

    /// An attribute's value as one line, or nil if it is absent or blank.
    subscript(name: String) -> String? { attributes.first { $0.name == name }?.value.singleLine }

    func resolve(_ reference: String?) -> String? { reference.map { Link.resolve($0, against: base) } }

    func child(_ tag: Tag) -> Element? { children.first { $0.tag == tag } }

    /// The first value that `reading` finds in a child, trying the tags in order.
    func first<Value>(_ tags: Tag..., reading: (Element) -> Value?) -> Value? {
        for tag: Tag in tags {
            for child: Element in children where child.tag == tag {
                if let value: Value = reading(child) { return value }
            }
        }
        return nil
    }

    func all<Value>(_ tags: Tag..., reading: (Element) -> Value?) -> [Value] {
        children.compactMap { tags.contains($0.tag) ? reading($0) : nil }
    }

    /// The content as HTML, for XHTML and for HTML that its author did not escape.
    var markup: String {
        var html: String = ""
        appendMarkup(to: &html)
        return html
    }

    private func appendMarkup(to html: inout String) {
        var position: Int = start
        for child: Element in children {
            html += characters.bytes[position..<child.start].string.escapedForMarkup + "<" + child.name
            for attribute: Attribute in child.attributes {
                html += " \(attribute.name)=\"\(attribute.value.escapedForMarkup)\""
            }
            html += ">"
            child.appendMarkup(to: &html)
            if !HTML.voidElements.contains(child.name) { html += "</\(child.name)>" }
            position = child.end
        }
        html += characters.bytes[position..<end].string.escapedForMarkup
    }
}
