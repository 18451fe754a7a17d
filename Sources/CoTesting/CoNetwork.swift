import CoCore

/// The faults of the in-memory network on which `TCPListener`, `TCPConnection` and `HTTPClient` meet in an exploration.
///
/// Each run starts with no latency and no fault. The calls may be made from any of its coroutines or Tasks, and throw
/// `CoError.misuse` anywhere else. A host is a name or an address, and nil stands for every host.
public enum CoNetwork {
    /// The machine that the calling code pretends to run on, which is `localhost` unless this is bound.
    ///
    /// Its connections come from that host. Its listeners on `0.0.0.0` or `::` answer only for that host, so several
    /// machines can use one port.
    @TaskLocal public static var host: String?

    /// Makes whatever is sent to or from `host` take a time within `range`. Of two calls that apply, the later holds.
    public static func setLatency(_ range: ClosedRange<Duration>, of host: String? = nil) throws {
        guard range.lowerBound >= .zero else { throw CoError.misuse.because("a latency cannot be \(range.lowerBound)") }
        try Network.required().setLatency(range, of: host)
    }

    /// Holds back everything between `host` and `other`, in both directions, until ``heal()``.
    ///
    /// Nobody is told. Reads wait, writes wait once the buffer is full, and a connect times out after 127 seconds.
    public static func partition(_ host: String, from other: String? = nil) throws {
        try Network.required().partition(host, from: other)
    }

    /// Ends every partition. What was held back then arrives, in order.
    public static func heal() throws {
        try Network.required().heal()
    }

    /// Resets the connections to and from `host`. What has not arrived is lost, and both ends get `ECONNRESET`.
    public static func reset(_ host: String? = nil) throws {
        try Network.required().reset(host)
    }

    /// Lets the schedule reset up to `count` connections in the rest of this run, each at a write of its choosing.
    public static func allowResets(upTo count: Int) throws {
        guard count >= 0 else { throw CoError.misuse.because("allowResets was asked for \(count) resets") }
        try Network.required().resetsLeft = count
    }
}
