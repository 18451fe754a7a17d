/// How a feed or a page has been failing since it last worked, and when to ask for it again.
package struct Setback: Sendable, Equatable {
    /// The cause of the latest failure.
    package var reason: String
    /// Failures in a row. It is 0 for one that version 1 of the schema recorded.
    package var count: Int
    package var retryAt: Timestamp?
    /// The server answered 410, which says that it will never be back.
    package var isGone: Bool

    /// In the order in which `Row.setback` reads them.
    var columns: [SQLValue] { [.text(reason), .integer(count), .integer(retryAt?.seconds), .integer(isGone ? 1 : 0)] }
}
