/// A stored entry.
package struct Item: Sendable {
    /// The number by which the user names it. It is never reused.
    package var id: Int
    package var feedTitle: String?
    package var feedURL: String
    package var isRead: Bool
    package var entry: Entry
}
