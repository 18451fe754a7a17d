import Foundation

/// A client's multi handles, of which there are up to one for each CPU, and the choice of one for each transfer.
///
/// One thread at a time can be inside a multi handle, and its connections serve no other. So a transfer goes where a
/// connection to its server is likely to be idle, or else where there is least to do.
struct CurlShards {
    /// The place of one transfer, from `take` to `giveBack`.
    struct Seat {
        let multi: CurlMulti
        let idleConnectionLimit: Int
        fileprivate let index: Int
        fileprivate let server: Server
    }

    private struct Shard {
        let multi: CurlMulti
        var transfers: Int = 0
    }

    /// What is known of the connections to one origin. It is an estimate, since libcurl closes some unannounced, and a
    /// wrong one costs only a new connection.
    fileprivate final class Server {
        /// How many idle connections each shard has, if any.
        var idle: [Int: Int] = [:]
        /// Where all its transfers go for as long as they may share one HTTP/2 connection.
        var home: Int?
        var speaksHTTP1: Bool = false
    }

    /// Enough to come back to many hosts in turn, and well under the usual limit of 1,024 descriptors.
    private static let idleConnectionLimit: Int = 256
    /// Past this many origins, most of their connections have been closed, and all are forgotten.
    private static let serverLimit: Int = 4096
    /// A shard costs four descriptors and a copy of the trusted certificates, so another is opened only when each has
    /// this many transfers (a guess).
    private static let transfersWorthAShard: Int = 2
    private static let cpuCount: Int = ProcessInfo.processInfo.activeProcessorCount

    private let simulated: SimulatedCurl?
    private var shards: [Shard] = []
    private var servers: [Substring: Server] = [:]
    /// The threads that have asked lately. A thread prefers the shard whose index it has here.
    private var threads: [pthread_t] = []

    init(simulated: SimulatedCurl?) {
        self.simulated = simulated
    }

    mutating func take(for origin: Substring, mayShareConnection: Bool) throws(HTTPFailure) -> Seat {
        let server: Server = servers[origin] ?? addServer(for: origin)
        let index: Int
        if let known: Int = server.home ?? shardWithIdleConnection(to: server) {
            index = known
            server.idle[index] = server.idle[index].flatMap { $0 > 1 ? $0 - 1 : nil }
        } else {
            index = try leastBusyShard()
        }
        if mayShareConnection && !server.speaksHTTP1 { server.home = index }
        shards[index].transfers += 1
        return Seat(
            multi: shards[index].multi, idleConnectionLimit: max(Self.idleConnectionLimit / shards.count, 1),
            index: index, server: server)
    }

    /// `reply` is nil unless the transfer came to its end, and so may have left a connection.
    mutating func giveBack(_ seat: Seat, after reply: HTTPReply?) {
        shards[seat.index].transfers -= 1
        guard let reply else { return }
        seat.server.idle[seat.index, default: 0] += 1
        if reply.isHTTP1 { (seat.server.speaksHTTP1, seat.server.home) = (true, nil) }
    }

    private mutating func addServer(for origin: Substring) -> Server {
        if servers.count >= Self.serverLimit { servers.removeAll() }
        let server: Server = Server()
        servers[origin] = server
        return server
    }

    /// Each thread prefers one shard, so that busy threads do not meet at its lock.
    private mutating func shardWithIdleConnection(to server: Server) -> Int? {
        guard server.idle.count > 1 else { return server.idle.first?.key }
        if threads.count > 2 * Self.cpuCount { threads.removeAll() }
        if !threads.contains(pthread_self()) { threads.append(pthread_self()) }
        let preferred: Int = threads.firstIndex(of: pthread_self())! % shards.count
        return server.idle[preferred] != nil ? preferred : server.idle.first?.key
    }

    private mutating func leastBusyShard() throws(HTTPFailure) -> Int {
        guard let least: Int = shards.indices.min(by: { shards[$0].transfers < shards[$1].transfers }) else {
            return try openShard()
        }
        // An exploration must take the same course on every machine.
        let isFull: Bool = simulated != nil || shards.count >= Self.cpuCount
        return isFull || shards[least].transfers < Self.transfersWorthAShard ? least : (try? openShard()) ?? least
    }

    private mutating func openShard() throws(HTTPFailure) -> Int {
        shards.append(Shard(multi: try CurlMulti(simulated: simulated)))
        return shards.count - 1
    }
}
