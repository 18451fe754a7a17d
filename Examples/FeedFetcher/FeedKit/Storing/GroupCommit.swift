import Synchronization

/// Lets the writes that wait for the store at the same time share one transaction.
///
/// A commit logs every page it touched, and consecutive feeds touch the same pages of each index. No write is
/// answered before its commit.
package final class GroupCommit<Reply: Sendable>: Sendable {
    /// Sendable because only the store's actor touches `reply`.
    package final class Write: @unchecked Sendable {
        fileprivate let body: @Sendable (Database) throws -> Reply
        fileprivate var reply: Reply?

        fileprivate init(_ body: @escaping @Sendable (Database) throws -> Reply) { self.body = body }
    }

    /// A guess. More hold the lock for longer against another run, and outgrow SQLite's cache.
    private static var largestGroup: Int { 32 }

    private let waiting: Mutex<[Write]> = Mutex([])

    package init() {}

    /// `body` runs a second time if its group is rolled back, so it must change nothing but the database.
    package func add(_ body: @escaping @Sendable (Database) throws -> Reply) -> Write {
        let write: Write = Write(body)
        waiting.withLock { $0.append(write) }
        return write
    }

    /// Keeps any later group from taking `write`. False if one has taken it already.
    @discardableResult
    package func withdraw(_ write: Write) -> Bool {
        waiting.withLock { (writes: inout [Write]) in
            writes.firstIndex { $0 === write }.map { writes.remove(at: $0) } != nil
        }
    }

    /// Whether `write` is still to be committed, and writes are coming fast but have not filled a group.
    func isGathering(with write: Write) -> Bool {
        write.reply == nil && (3..<Self.largestGroup).contains(waiting.withLock { $0.count })
    }

    /// Commits `write` with others that wait, unless an earlier group has done so. Call it on the store's actor.
    package func finish(_ write: Write, in database: Database) throws -> Reply {
        let others: [Write] = withdraw(write) ? takeOthers() : []
        if !others.isEmpty { try commit([write] + others, in: database) }
        return try write.reply ?? database.connection.transaction { try write.body(database) }
    }

    private func takeOthers() -> [Write] {
        waiting.withLock { (writes: inout [Write]) in
            let others: [Write] = Array(writes.prefix(Self.largestGroup - 1))
            writes.removeFirst(others.count)
            return others
        }
    }

    private func commit(_ group: [Write], in database: Database) throws {
        do {
            let replies: [Reply] = try database.connection.transaction { try group.map { try $0.body(database) } }
            for (write, reply): (Write, Reply) in zip(group, replies) { write.reply = reply }
        } catch let error as StoreError where !error.isBusy {
            // Each is left to try alone, so that one which does not fit on the disk takes no other with it.
        }
    }
}
