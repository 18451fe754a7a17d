import CoKitLinux

/// The actor that owns the SQLite connection. It serves one request at a time on a thread of its
/// own, so the database needs no lock and a slow disk holds up no download.
package struct Store: Sendable {
    private typealias Request = @Sendable (Database) throws -> any Sendable

    /// A guess. Measured without this wait: groups stay small, and each page is logged 1.6 times.
    private static let gatheringTime: Duration = .milliseconds(10)

    let path: String
    private let actor: CoActor<Request, any Sendable>
    private let saves: GroupCommit<Saved> = GroupCommit()

    /// Runs `body` with the database at `path`, and closes the database before it returns. Call it in a coroutine.
    package static func open<Value>(_ path: String, onlyReading: Bool = false, _ body: (Store) throws -> Value) throws
        -> Value
    {
        let store: Store = Store(path: path, onlyReading: onlyReading)
        defer {
            store.actor.close()
            co_shield { try? store.actor.join() }
        }
        try store.ask { _ in }
        return try body(store)
    }

    private init(path: String, onlyReading: Bool) {
        self.path = path
        actor = co_actor(of: Request.self, reply: (any Sendable).self, on: CoPool(threads: 1), name: "store") {
            (mailbox: Mailbox<Request, any Sendable>) in
            let database: Result<Database, any Error> = Result {
                try onlyReading ? Database(reading: path) : Database(path: path)
            }
            for message: Message<Request, any Sendable> in mailbox {
                do { message.complete(try message.value(database.get())) } catch { message.fail(error) }
            }
        }
    }

    /// Waits for the actor to run `request`. A request that has begun is carried out whole, even if the caller is cancelled.
    @discardableResult
    package func ask<Reply: Sendable>(_ request: @escaping @Sendable (Database) throws -> Reply) throws -> Reply {
        try actor.ask(request) as! Reply
    }

    /// The same for what a download brought, which shares its commit with others that are waiting. See ``GroupCommit``.
    func save(_ request: @escaping @Sendable (Database) throws -> Saved) throws -> Saved {
        let write: GroupCommit<Saved>.Write = saves.add(request)
        defer { saves.withdraw(write) }
        return try ask { [saves] (database: Database) in
            if saves.isGathering(with: write) { try co_delay(Self.gatheringTime) }
            return try saves.finish(write, in: database)
        }
    }
}
