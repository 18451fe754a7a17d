/// What storing a feed came to.
package struct Saved: Sendable {
    /// The title that the feed gave itself.
    package var title: String?
    package var newItems: Int = 0
}
