import CoCore
import Glibc

/// One run's network: who listens where, which connections there are, and what is wrong between which hosts.
/// Sendable because only the run's thread touches it, as is true of its listeners, streams and bridges.
final class Network: SimulatedNetwork, @unchecked Sendable {
    /// Two hosts' addresses. Nil stands for every host.
    private struct Span {
        let one: String?
        var other: String?

        func covers(_ route: Route) -> Bool {
            [(route.client, route.server.host), (route.server.host, route.client)].contains {
                (one ?? $0) == $0 && (other ?? $1) == $1
            }
        }
    }

    private struct Weak<Object: AnyObject> {
        weak var object: Object?
    }

    /// Linux's, with its default of six retries.
    private static let connectTimeout: Duration = .seconds(127)
    private static let freePorts: ClosedRange<UInt16> = 49152...65535
    /// The evenly spaced values that a latency can take. More would only make a counterexample's seed longer.
    private static let latencyValues: Int = 8
    /// One write in this many, while resets are allowed. Higher finds late resets sooner, and early ones later.
    private static let resetRarity: Int = 4

    /// Use it only while this is the calling code's network.
    unowned let run: Run
    var resetsLeft: Int = 0
    private(set) var hosts: Hosts = Hosts()

    private var listeners: [SimulatedAddress: Weak<Listener>] = [:]
    private var connections: [Weak<Connection>] = []
    private var latencies: [(span: Span, range: ClosedRange<Duration>)] = []
    private var partitions: [Span] = []
    private let healed: Signal = Signal("a connection across a partition")
    private var portsGiven: Int = 0
    private var standIns: [(original: Weak<AnyObject>, standIn: AnyObject)] = []

    init(run: Run) {
        self.run = run
    }

    static func required() throws -> Network {
        guard let run: Run = Run.current else { throw CoError.misuse.because("CoNetwork works only in co_explore") }
        return run.network
    }

    var isCurrent: Bool { Run.current?.network === self }

    func checkCurrent() throws {
        guard isCurrent else {
            throw CoError.misuse.because("a simulated socket was used outside the run that made it")
        }
    }

    // MARK: Meeting

    func listen(host: String, port: UInt16) throws -> any SimulatedListener {
        var bound: String = try hosts.address(of: host)
        if bound == Hosts.wildcard, let own: String = CoNetwork.host { bound = try hosts.address(of: own) }
        let address: SimulatedAddress = SimulatedAddress(host: bound, port: port == 0 ? try freePort() : port)
        let isTaken: Bool = bound == Hosts.wildcard ? isInUse(address.port) : listener(at: address) != nil
        guard !isTaken else { throw SimulatedFault(EADDRINUSE) }
        let listener: Listener = Listener(at: address, on: self)
        listeners[address] = Weak(object: listener)
        return listener
    }

    func stopListening(at address: SimulatedAddress) {
        listeners[address] = nil
    }

    func route(toHost host: String, port: UInt16) throws -> Route {
        let (client, server): (String, String) = try (
            hosts.address(of: CoNetwork.host ?? Hosts.loopback), hosts.address(of: host)
        )
        return Route(
            client: client, server: SimulatedAddress(host: server == Hosts.wildcard ? client : server, port: port))
    }

    func connect(host: String, port: UInt16) throws -> any SimulatedStream {
        try connect(by: route(toHost: host, port: port))
    }

    /// It takes a round trip, and the server has the connection halfway.
    func connect(by route: Route) throws -> Stream {
        try Signal.giveWay()
        try cross(route)
        let connection: Connection = Connection(route, clientPort: try freePort(), on: self)
        connections.removeAll { $0.object == nil }
        connections.append(Weak(object: connection))
        let client: Stream = Stream(connection, isClient: true)
        let listener: Listener? = listener(at: route.server)
        listener?.offer(Stream(connection, isClient: false))
        let isRefused: Bool = listener == nil
        _ = consume listener  // It must be free to close meanwhile.
        try cross(route)
        guard isRefused else { return client }
        throw SimulatedFault(ECONNREFUSED, reason: "Connection refused: nothing listens there on the simulated network")
    }

    func refuses(_ route: Route) -> Bool { !isCut(route) && listener(at: route.server) == nil }

    func makeBridge() -> any SocketBridge { Bridge(to: self) }

    private func cross(_ route: Route) throws {
        let deadline: Duration = run.time + Self.connectTimeout
        while isCut(route) {
            guard run.time < deadline else { throw SimulatedFault(ETIMEDOUT) }
            try healed.wait(atMost: deadline - run.time)
        }
        let delay: Duration = latency(of: route)
        if delay > .zero { try co_delay(delay) }
    }

    private func listener(at address: SimulatedAddress) -> Listener? {
        (listeners[address] ?? listeners[SimulatedAddress(host: Hosts.wildcard, port: address.port)])?.object
    }

    private func isInUse(_ port: UInt16) -> Bool { listeners.keys.contains { $0.port == port } }

    private func freePort() throws -> UInt16 {
        for _ in Self.freePorts {
            let port: UInt16 = Self.freePorts.lowerBound + UInt16(portsGiven % Self.freePorts.count)
            portsGiven += 1
            if !isInUse(port) { return port }
        }
        throw SimulatedFault(EADDRINUSE)
    }

    // MARK: Faults

    func setLatency(_ range: ClosedRange<Duration>, of host: String?) throws {
        latencies.append((try span(host), range))
    }

    func latency(of route: Route) -> Duration {
        guard let range: ClosedRange<Duration> = latencies.last(where: { $0.span.covers(route) })?.range else {
            return .zero
        }
        let spread: Duration = range.upperBound - range.lowerBound
        guard spread > .zero else { return range.lowerBound }
        return range.lowerBound + spread * run.choose(among: Self.latencyValues) / (Self.latencyValues - 1)
    }

    func partition(_ host: String, from other: String?) throws {
        partitions.append(try span(host, other))
        run.note("the network cuts \(host) off" + (other.map { " from \($0)" } ?? ""))
        for connection: Connection in liveConnections where isCut(connection.route) { connection.holdBack() }
    }

    func isCut(_ route: Route) -> Bool { partitions.contains { $0.covers(route) } }

    func heal() {
        partitions = []
        run.note("the network heals")
        for connection: Connection in liveConnections { connection.letThrough() }
        healed.raise()
    }

    func reset(_ host: String?) throws {
        let span: Span = try span(host)
        for connection: Connection in liveConnections where span.covers(connection.route) { connection.reset() }
    }

    func choosesToReset() -> Bool {
        guard resetsLeft > 0, run.happens(oneIn: Self.resetRarity) else { return false }
        resetsLeft -= 1
        return true
    }

    private var liveConnections: [Connection] { connections.compactMap(\.object) }

    private func span(_ one: String?, _ other: String? = nil) throws -> Span {
        do {
            return try Span(one: one.map { try hosts.address(of: $0) }, other: other.map { try hosts.address(of: $0) })
        } catch let fault as SimulatedFault {
            throw CoError.misuse.because(fault.reason)
        }
    }

    // MARK: Stand-ins

    func standIn<Object: AnyObject>(for original: Object, _ make: () -> Object) -> Object {
        if let known = standIns.first(where: { $0.original.object === original })?.standIn as? Object { return known }
        let made: Object = make()
        standIns.append((Weak(object: original), made))
        return made
    }

    /// A stand-in's own `deinit` may come back here, so none is released while the list changes.
    func releaseUnusedStandIns() {
        withExtendedLifetime(standIns) { standIns = standIns.filter { $0.original.object != nil } }
    }

    func releaseStandIns() {
        withExtendedLifetime(standIns) { standIns = [] }
    }
}

/// The way from a host to a port.
struct Route: Equatable {
    let client: String
    let server: SimulatedAddress
}
