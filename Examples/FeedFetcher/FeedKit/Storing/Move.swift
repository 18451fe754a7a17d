/// A claim that a feed has a new address: a permanent redirect, an `itunes:new-feed-url`, or a site's link to its feed.
///
/// Sites send these by mistake too, and a subscription that has followed one has no way back. So a move is adopted at
/// once only if the feed there has some of our articles, and otherwise once it has held for a week. Until then what it
/// brings is stored as unconfirmed, so that nothing is lost either way.
package struct Move: Sendable, Equatable {
    package enum Verdict: Sendable {
        case pending, adopted
        /// The address was subscribed too, and the two subscriptions are now one.
        case merged
    }

    static let probationInSeconds: Int = 7 * 86_400

    package var address: String
    package var verdict: Verdict = .pending

    package init(to address: String) { self.address = address }
}
