/// A feed that the user follows, and how its last fetch went.
package struct Subscription: Sendable {
    package var id: Int = 0
    package var url: String
    package var title: String?
    package var link: String?
    package var icon: String?
    /// The enclosing folders, outermost first.
    package var folder: [String] = []
    package var validators: Validators = Validators()
    package var lastSuccess: Timestamp?
    /// Nil once a fetch has succeeded again.
    package var setback: Setback?
}

extension Subscription {
    /// One that has never been fetched.
    package init(url: String) { self.init(id: 0, url: url) }
}
