/// The web page that an item links to.
package struct Page: Sendable {
    package var item: Int
    package var title: String?
    package var link: String
    package var setback: Setback?
}
