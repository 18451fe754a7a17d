import CCoTesting
import CoCore
import Glibc

/// Gives a library one end of a Unix socket pair for each connection, and carries bytes between the other end and a
/// stream. What is written to a pair can be read at once, so the kernel adds no chance of its own.
///
/// Only this thread uses the pairs. So nobody waits for them in the engine, where a wait means the outside world:
/// whoever may have changed one calls `wakeTheReady`.
final class Bridge: SocketBridge, @unchecked Sendable {  // See Network.
    /// One connection. `outer` is the library's to close, and `inner` is ours.
    private final class Pair: @unchecked Sendable {  // See Network.
        let outer: Int32
        let inner: Int32
        var isOuterOpen: Bool = true
        /// Set until the stream is connected.
        var dialer: Coroutine?

        init(outer: Int32, inner: Int32) {
            (self.outer, self.inner) = (outer, inner)
        }

        deinit {
            Glibc.close(inner)
        }

        func reset() {
            if isOuterOpen { cct_reset_socket(outer) }
        }
    }

    private static let chunkSize: Int = 64 << 10

    private let network: Network
    /// Nil for a host that cannot be.
    private var routes: [Route?] = []
    private var pairs: [Int32: Pair] = [:]
    private var waiters: [(request: pollfd, signal: Signal)] = []
    private let driver: Signal = Signal("the network")
    private var timerDue: Duration?

    init(to network: Network) {
        self.network = network
    }

    func route(toHost host: String, port: UInt16) -> Int {
        let route: Route? = try? network.route(toHost: host, port: port)
        if let known: Int = routes.firstIndex(of: route) { return known }
        routes.append(route)
        return routes.count - 1
    }

    func open(route number: Int) -> Int32? {
        var ends: [Int32] = [-1, -1]
        let type: UInt32 = SOCK_STREAM.rawValue | SOCK_NONBLOCK.rawValue | SOCK_CLOEXEC.rawValue
        guard let route: Route = routes[number], !network.refuses(route),
            socketpair(AF_UNIX, Int32(type), 0, &ends) == 0
        else { return nil }
        let pair: Pair = Pair(outer: ends[0], inner: ends[1])
        pairs[pair.outer] = pair
        cct_disguise_socket(pair.outer)
        pair.dialer = Launch(isDetached: true)
            .start(on: nil, name: "HTTP connection", .plain { try self.carry(pair, by: route) })
        return pair.outer
    }

    /// A process that another test is starting holds a copy of each descriptor for a moment, so closing is not enough.
    func close(_ socket: Int32) {
        let pair: Pair? = pairs.removeValue(forKey: socket)
        shutdown(socket, Int32(SHUT_RDWR))
        Glibc.close(socket)
        pair?.isOuterOpen = false
        guard network.isCurrent else { return }
        pair?.dialer.take()?.cancel()
        wakeTheReady()
    }

    func setTimer(_ delay: Duration?) {
        guard network.isCurrent else { return }
        timerDue = delay.map { network.run.time + $0 }
        driver.raise()
    }

    func wait(for poller: Int32) throws -> Bool {
        try wait(for: poller, POLLIN, on: driver, atMost: timerDue.map { $0 - network.run.time })
        guard let due: Duration = timerDue, due <= network.run.time else { return false }
        timerDue = nil
        return true
    }

    private func carry(_ pair: Pair, by route: Route) throws {
        let stream: Stream
        do {
            defer { pair.dialer = nil }
            stream = try network.connect(by: route)
        } catch is SimulatedFault {
            pair.reset()
            return wakeTheReady()
        }
        defer { stream.close() }
        let receiver: Coroutine = co_launch(name: "HTTP input") { try self.carryInput(from: stream, to: pair) }
        defer { receiver.cancel() }
        try carryOutput(from: pair, to: stream)
    }

    private func carryOutput(from pair: Pair, to stream: Stream) throws {
        let signal: Signal = Signal("bytes to send")
        var chunk: [UInt8] = Array(repeating: 0, count: Self.chunkSize)
        while true {
            try wait(for: pair.inner, POLLIN, on: signal)
            let count: Int = recv(pair.inner, &chunk, chunk.count, 0)
            guard count > 0 else { return }
            wakeTheReady()
            do {
                try chunk[..<count].withUnsafeBytes(stream.write)
            } catch is SimulatedFault {
                continue  // The library hears of it from the input, after what came before.
            }
        }
    }

    private func carryInput(from stream: Stream, to pair: Pair) throws {
        let signal: Signal = Signal("a slow reader")
        var chunk: [UInt8] = Array(repeating: 0, count: Self.chunkSize)
        defer { wakeTheReady() }
        do {
            while case let count:Int = try chunk.withUnsafeMutableBytes(stream.read), count > 0 {
                var rest: ArraySlice<UInt8> = chunk[..<count]
                while !rest.isEmpty {
                    try wait(for: pair.inner, POLLOUT, on: signal)
                    let sent: Int = rest.withUnsafeBytes {
                        send(pair.inner, $0.baseAddress, $0.count, Int32(MSG_NOSIGNAL))
                    }
                    guard sent >= 0 else { return }
                    rest = rest.dropFirst(sent)
                }
                wakeTheReady()
            }
            shutdown(pair.inner, Int32(SHUT_WR))
        } catch is SimulatedFault {
            pair.reset()
        } catch CoError.closed {
            // The library hung up, and `carry` closed the stream, before this coroutine got to its read.
        }
    }

    /// Returns once the descriptor is ready, the limit has passed, or someone else has raised the signal.
    private func wait(for descriptor: Int32, _ events: Int32, on signal: Signal, atMost limit: Duration? = nil) throws {
        wakeTheReady()
        var request: pollfd = pollfd(fd: descriptor, events: Int16(events), revents: 0)
        guard poll(&request, 1, 0) == 0, limit.map({ $0 > .zero }) ?? true else { return try co_checkCancellation() }
        waiters.append((request, signal))
        defer { waiters.removeAll { $0.request.fd == descriptor && $0.request.events == events } }
        try signal.wait(atMost: limit)
    }

    private func wakeTheReady() {
        var requests: [pollfd] = waiters.map(\.request)
        guard poll(&requests, nfds_t(requests.count), 0) > 0 else { return }
        for (index, request): (Int, pollfd) in requests.enumerated() where request.revents != 0 {
            waiters[index].signal.raise()
        }
    }
}
