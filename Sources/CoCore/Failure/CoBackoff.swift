import CCoCore
import Glibc

/// How long to wait after each failure in a row: `initial` at first, and `factor` times longer each time, up to `limit`.
public struct CoBackoff: Sendable {
    private let initial: Duration
    private let factor: Double
    private let limit: Duration
    private let jitter: Double

    /// Each wait is shortened by a random share of up to `jitter`, so that those who failed together do not all come back
    /// together. In a simulation the seed decides that share.
    ///
    /// A negative duration, a factor below 1 or a jitter outside 0 to 1 makes the call that is given this backoff throw
    /// ``CoError/misuse``.
    public init(initial: Duration, factor: Double = 2, limit: Duration, jitter: Double = 0) {
        self.initial = initial
        self.factor = factor
        self.limit = limit
        self.jitter = jitter
    }

    func validate() throws {
        let shortest: Duration = min(initial, limit)
        guard shortest >= .zero else {
            throw CoError.misuse.because("a backoff cannot be negative, but is \(shortest)")
        }
        guard factor >= 1 else { throw CoError.misuse.because("a factor must be at least 1, but is \(factor)") }
        guard (0...1).contains(jitter) else { throw CoError.misuse.because("jitter must be 0 to 1, but is \(jitter)") }
    }

    /// The first failure is number 1.
    func delay(afterFailure number: Int) -> Duration {
        guard initial > .zero else { return .zero }  // zero times an infinite growth is no number
        let grown: Double = Double(initial.engineNanoseconds) * pow(factor, Double(number - 1))
        let nanoseconds: Double = min(grown, Double(limit.engineNanoseconds)) * (1 - jitter * cco_random_fraction())
        return .nanoseconds(Int64(exactly: nanoseconds.rounded()) ?? .max)
    }
}
