import TestSupport

/// Follows each element of a race from its making to its release.
final class Ledger: Sendable {
    final class Token: Sendable {
        let id: Int
        private let ledger: Ledger

        fileprivate init(id: Int, ledger: Ledger) { (self.id, self.ledger) = (id, ledger) }

        deinit { ledger.entries.withLock { $0[id].releases += 1 } }
    }

    private struct Entry {
        var wasSent = false
        var receipts = 0
        var releases = 0
    }

    private let entries = Locked<[Entry]>([])
    let receipts = Locked(0)

    /// Hands a new token to `send`, which says whether it went.
    func offer(_ send: (Token) throws -> Bool) rethrows {
        let token = makeToken()
        if try send(token) { markSent(token) }
    }

    func makeToken() -> Token {
        let id = entries.withLock {
            $0.append(Entry())
            return $0.count - 1
        }
        return Token(id: id, ledger: self)
    }

    func markSent(_ token: Token) {
        entries.withLock { $0[token.id].wasSent = true }
    }

    func receive(_ token: Token?) {
        guard let token else { return }
        entries.withLock { $0[token.id].receipts += 1 }
        receipts.add(1)
    }

    /// Each token is released once, and received once if it was sent. With `mayDrop`, at most once.
    func audit(mayDrop: Bool, file: String = #filePath, line: Int = #line) throws {
        try waitUntil { entries.value.allSatisfy { $0.releases > 0 } }
        for (id, entry) in entries.value.enumerated() {
            let allowed = entry.wasSent ? (mayDrop ? 0 : 1)...1 : 0...0
            if entry.releases != 1 || !allowed.contains(entry.receipts) {
                return fail("token \(id): \(entry)", file: file, line: line)
            }
        }
    }
}
