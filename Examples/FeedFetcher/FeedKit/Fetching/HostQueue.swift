/// Chooses what to download next: something from the host that has the least running. A slow host
/// thus gets a second job only when no faster one can use it.
struct HostQueue {
    private let perHost: Int
    /// By host number, the indices that have not started.
    private var waiting: [ArraySlice<Int>]
    /// The hosts with something waiting and nothing running, in turn.
    private var idle: ArraySlice<Int>
    /// How much each other host has running. It has no more entries than there are jobs.
    private var running: [Int: Int] = [:]
    private var remaining: Int

    /// `hosts` has the host of each element.
    init(hosts: [String], perHost: Int) {
        self.perHost = perHost
        remaining = hosts.count
        waiting = Dictionary(grouping: hosts.indices) { hosts[$0] }.values.sorted { $0[0] < $1[0] }.map { $0[...] }
        idle = ArraySlice(waiting.indices)
    }

    var isEmpty: Bool { remaining == 0 }

    /// Nil if all that waits is for hosts at their limit.
    mutating func start() -> (index: Int, host: Int)? {
        guard let host: Int = idle.popFirst() ?? leastBusyHost() else { return nil }
        running[host, default: 0] += 1
        remaining -= 1
        return (waiting[host].removeFirst(), host)
    }

    mutating func finish(_ host: Int) {
        running[host, default: 1] -= 1
        guard running[host] == 0 else { return }
        running[host] = nil
        if !waiting[host].isEmpty { idle.append(host) }
    }

    /// A tie goes by host number and not by the dictionary's order, so that an explored schedule can be replayed.
    private func leastBusyHost() -> Int? {
        running.lazy.filter { $0.value < perHost && !waiting[$0.key].isEmpty }
            .min { ($0.value, $0.key) < ($1.value, $1.key) }?.key
    }
}
