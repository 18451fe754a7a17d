import CoKitLinux

/// One pass over a list of feeds or pages. It leaves alone those that are waiting out a failure, and remembers new
/// failures for the next pass.
package struct Round: Sendable {
    package enum Outcome: Sendable {
        case saved(Saved)
        case failed(reason: String, isNews: Bool)
        case skipped(reason: String)
    }

    let fetcher: Fetcher
    let concurrency: Concurrency
    /// The user named these targets, so each is asked for and each failure is news.
    let isByName: Bool

    package init(fetcher: Fetcher, concurrency: Concurrency, isByName: Bool) {
        self.fetcher = fetcher
        self.concurrency = concurrency
        self.isByName = isByName
    }

    /// Reports each target once, as it ends. Only cancellation makes it throw.
    package func run<Each: Target>(_ targets: [Each], report: @escaping @Sendable (Each, Outcome) -> Void) throws {
        try concurrency.forEach(targets, host: { Address.host(of: $0.address) }) { report($0, try attempt($0, as: $1)) }
    }

    private func attempt(_ target: some Target, as job: Job) throws -> Outcome {
        if !isByName, let setback: Setback = target.setback, setback.holdsOff(at: .now) {
            return .skipped(reason: setback.summary(at: .now))
        }
        do {
            return .saved(try target.fetch(with: fetcher, as: job))
        } catch let error as StoreError {
            // A full disk is no fault of the server's, and is news on every run.
            return .failed(reason: Failure.reason(for: error), isNews: true)
        } catch {
            try co_checkCancellation()
            let setback: Setback = Setback(
                error, after: target.setback, backsOff: !isByName && Link.isWeb(target.address), now: .now)
            // If the database cannot take even this, the failure is news again next time.
            try? fetcher.store.ask { try target.remember(setback, in: $0) }
            return .failed(reason: setback.summary(at: .now), isNews: isByName || !setback.repeats(target.setback))
        }
    }
}
