/// One feed document, whatever its format.
package struct Feed: Sendable, Equatable {
    package var title: String?
    /// The web site that the feed belongs to.
    package var link: String?
    package var icon: String?
    /// Where the feed says that it is published.
    package var address: String?
    /// Where a podcast says that it has moved to.
    package var newAddress: String?
    /// The distinct entries, in document order.
    package var entries: [Entry] = []
}
