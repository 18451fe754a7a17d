/// What one coroutine was doing when ``Coroutine/snapshot()`` looked at it.
public struct CoroutineInfo: Sendable, Codable, Hashable, Identifiable, CustomStringConvertible {
    /// Whether a coroutine has a thread, and if not, why.
    public enum State: String, Sendable, Codable {
        /// Its body has not begun.
        case notStarted
        /// It waits only for a thread.
        case ready
        /// It has a thread.
        case running
        /// It is parked; see ``CoroutineInfo/waitsOn``.
        case waiting
    }

    /// The same in every snapshot and trace of this process, and never another coroutine's. It implies no order.
    public let id: UInt64
    /// The name that it was launched with.
    public let name: String?
    /// The `id` of its nearest live ancestor, if it has one.
    public let parent: UInt64?
    /// Where it was launched, as `Module/File.swift:12`.
    public let launchSite: String
    /// What it was doing.
    public let state: State
    /// What it is parked on, such as "a channel receive". The words are for people, and may change.
    public let waitsOn: String?
    /// When that wait began. The clock is not read for each wait, so this may be as early as the start of the run
    /// before it.
    public let waitingSince: ContinuousClock.Instant?
    /// Whether it has been cancelled, and has yet to end.
    public let isCancelled: Bool

    /// Its name, launch site and state.
    public var description: String {
        let activity: String = waitsOn.map { "waiting on \($0)" } ?? (state == .notStarted ? "not started" : "\(state)")
        return "coroutine \(name.map { "\"\($0)\" " } ?? "")launched at \(launchSite): \(activity)"
    }
}

extension Array where Element == CoroutineInfo {
    /// The coroutines of this snapshot that are not in an earlier one. After a test, these are what it left behind.
    public func launched(since earlier: [CoroutineInfo]) -> [CoroutineInfo] {
        let known: Set<UInt64> = Set(earlier.map(\.id))
        return filter { !known.contains($0.id) }
    }

    /// The launch sites that have more live coroutines than in an earlier snapshot, and how many more, the largest
    /// growth first. A site whose coroutines are merely replaced is not among them.
    public func growth(since earlier: [CoroutineInfo]) -> [(launchSite: String, count: Int)] {
        var changes: [String: Int] = [:]
        for coroutine in self { changes[coroutine.launchSite, default: 0] += 1 }
        for coroutine in earlier { changes[coroutine.launchSite, default: 0] -= 1 }
        return changes.filter { $0.value > 0 }
            .map { (launchSite: $0.key, count: $0.value) }
            .sorted { ($1.count, $0.launchSite) < ($0.count, $1.launchSite) }
    }
}
