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
    /// When the whole document last came, and not just a 304.
    package var lastDownload: Timestamp?
    package var lastSuccess: Timestamp?
    /// Nil once a fetch has succeeded again.
    package var setback: Setback?
}

extension Subscription {
    /// One that has never been fetched.
    package init(url: String) { self.init(id: 0, url: url) }

    /// None once a day, because some servers answer 304 to a feed that has changed.
    func validators(at now: Timestamp) -> Validators {
        lastDownload.map { (0..<86_400).contains(now.seconds - $0.seconds) } == true ? validators : Validators()
    }
}
