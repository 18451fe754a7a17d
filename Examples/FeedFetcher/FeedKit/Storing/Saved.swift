/// What storing a feed or a page came to.
package struct Saved: Sendable {
    /// The title that the feed now goes by.
    package var title: String?
    /// New items, or saved pages.
    package var added: Int = 0
    package var move: Move?
    /// If the address was a web page's, the feeds that the page announced. The first is now the subscription.
    package var announced: [String] = []
}
