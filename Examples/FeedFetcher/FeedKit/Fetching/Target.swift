/// Something that a run downloads: a feed, or the page of an item.
package protocol Target: Sendable {
    var address: String { get }
    var displayName: String { get }
    var setback: Setback? { get }

    func fetch(with fetcher: Fetcher, as job: Job) throws -> Saved
    func remember(_ setback: Setback, in database: Database) throws
}

extension Subscription: Target {
    package var address: String { url }
    package var displayName: String { title ?? Address.hidingPassword(url) }

    package func fetch(with fetcher: Fetcher, as job: Job) throws -> Saved { try fetcher.fetch(self, as: job) }

    package func remember(_ setback: Setback, in database: Database) throws { try database.record(setback, ofFeed: id) }
}

extension Page: Target {
    package var address: String { link }
    package var displayName: String { title ?? link }

    package func fetch(with fetcher: Fetcher, as job: Job) throws -> Saved { try fetcher.cache(self) }

    package func remember(_ setback: Setback, in database: Database) throws { try database.record(setback, of: self) }
}
