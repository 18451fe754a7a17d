/// The rules for leaving a server alone. The figures are guesses, for a run every half hour.
extension Setback {
    /// Fewer failures than this are likely a passing fault, and delay nothing.
    private static let patience: Int = 3
    private static let firstWaitInSeconds: Int = 3600
    /// A feed that has recovered is at most this late.
    private static let longestOwnWaitInSeconds: Int = 86_400
    /// Servers say "gone for good" by mistake too.
    private static let goneWaitInSeconds: Int = 7 * 86_400
    /// A slip in one header must not silence a feed for good.
    private static let longestWaitInSeconds: Int = 30 * 86_400

    /// The state after one more failure. Without `backsOff`, only the server's own word delays the next try.
    package init(_ error: any Error, after previous: Setback?, backsOff: Bool, now: Timestamp) {
        let refusal: Refusal? = ((error as? Failure)?.cause ?? error) as? Refusal
        self.init(
            reason: Failure.reason(for: error), count: (previous?.count ?? 0) + 1, isGone: refusal?.isGone == true)
        // The extra second covers the fraction that `now` lacks.
        var wait: Int = refusal?.retryAfter.map { min($0, Self.longestWaitInSeconds - 1) + $0.signum() } ?? 0
        if backsOff && count >= Self.patience {
            wait = max(
                wait, min(Self.firstWaitInSeconds << min(count - Self.patience, 8), Self.longestOwnWaitInSeconds))
        }
        if isGone { wait = max(wait, Self.goneWaitInSeconds) }
        if wait > 0 { retryAt = Timestamp(seconds: now.seconds + wait) }
    }

    /// A wait past the longest was set while the clock was wrong, and does not count.
    package func holdsOff(at now: Timestamp) -> Bool {
        retryAt.map { (1...Self.longestWaitInSeconds).contains($0.seconds - now.seconds) } == true
    }

    /// Whether the user has been told of this already. A reason may quote times and sizes, which differ on each try.
    func repeats(_ previous: Setback?) -> Bool {
        func cause(_ reason: String) -> String { reason.replacing(/\d+ (ms|s|bytes|out of \d+)\b/, with: "") }
        guard let previous, previous.count > 0 else { return false }
        return previous.reason == reason || cause(previous.reason) == cause(reason)
    }

    /// The reason, and what follows from it.
    func summary(at now: Timestamp) -> String {
        let repeated: String = count > 1 ? "; failed \(count) times in a row" : ""
        guard holdsOff(at: now), let retryAt else { return reason + repeated }
        return "\(reason)\(repeated); next try after \(retryAt)"
    }
}
