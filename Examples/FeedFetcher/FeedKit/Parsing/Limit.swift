/// A bound on the time or memory that one document can cost. Each is a guess, far above any real feed.
package struct Limit: Sendable, Equatable {
    package let maximum: Int
    let unit: String

    package static let depth: Limit = Limit(maximum: 256, unit: "levels of nesting depth")
    package static let entries: Limit = Limit(maximum: 100_000, unit: "entries")
    package static let elements: Limit = Limit(
        maximum: 250_000, unit: "elements and attributes outside of or in one entry")
    /// The parser enforces this one.
    package static let entityBytes: Limit = Limit(maximum: 1 << 20, unit: "bytes of entity expansion")
    package static let linkBytes: Limit = Limit(maximum: 64 << 20, unit: "bytes added by resolving links in content")
    package static let repairs: Limit = Limit(maximum: 1_000_000, unit: "repairs to its XML")
    package static let values: Limit = Limit(maximum: 2_000_000, unit: "JSON values")
    // libxml2 takes time that grows with the square of these three.
    package static let attributes: Limit = Limit(maximum: 256, unit: "attributes on one element")
    package static let namespaces: Limit = Limit(maximum: 512, unit: "namespaces in scope")
    package static let names: Limit = Limit(maximum: 20_000, unit: "distinct XML names")

    /// Titles, links and names are cut after this many characters.
    static let lineLength: Int = 16_384

    /// A feed's author and base URL are copied into every entry, so huge ones would multiply its size.
    static func inheritable(_ text: String) -> String? { text.utf8.count <= 2048 ? text : nil }

    func check(_ amount: Int) throws {
        if amount > maximum { throw ParseError.overLimit(self) }
    }
}
