import CoCore

/// What two streams share: the pieces that are on their way in each direction, and when each arrives.
final class Connection {
    struct Piece {
        enum Content {
            /// A read that has taken the first part of a split write stops there.
            case bytes(ArraySlice<UInt8>, stopsRead: Bool)
            case end
            case reset
        }

        var content: Content
        /// Nil while a partition holds it back.
        var arrival: Duration?

        func hasArrived(by time: Duration) -> Bool { arrival.map { $0 <= time } ?? false }

        var size: Int { if case .bytes(let bytes, _) = content { bytes.count } else { 0 } }
    }

    /// One direction. Pieces arrive in order, and an end or a reset stays once it has been read.
    final class Lane {
        var pieces: [Piece] = []
        /// Of the pieces, whether they have arrived or not.
        var size: Int = 0
        var isReaderClosed: Bool = false
        let readable: Signal = Signal("a network read")
        let writable: Signal = Signal("a network write")

        var endsInReset: Bool { if case .reset = pieces.last?.content { true } else { false } }
    }

    let route: Route
    let client: SimulatedAddress
    let network: Network
    let toServer: Lane = Lane()
    let toClient: Lane = Lane()

    init(_ route: Route, clientPort: UInt16, on network: Network) {
        (self.route, self.network) = (route, network)
        client = SimulatedAddress(host: route.client, port: clientPort)
    }

    func send(_ content: Piece.Content, on lane: Lane) {
        guard !lane.endsInReset else { return }
        let piece: Piece = Piece(content: content, arrival: arrival(after: lane.pieces.last))
        lane.pieces.append(piece)
        lane.size += piece.size
        lane.readable.raise()
        if lane.endsInReset { wakeEveryone() }
    }

    func holdBack() {
        for lane: Lane in [toServer, toClient] {
            for index: Int in lane.pieces.indices where !lane.pieces[index].hasArrived(by: network.run.time) {
                lane.pieces[index].arrival = nil
            }
        }
    }

    func letThrough() {
        for lane: Lane in [toServer, toClient] {
            for index: Int in lane.pieces.indices where lane.pieces[index].arrival == nil {
                lane.pieces[index].arrival = arrival(after: lane.pieces[..<index].last)
            }
        }
        wakeEveryone()
    }

    func reset() {
        network.run.note("the network resets a connection to \(network.hosts.describe(route.server))")
        let now: Duration = network.run.time
        for lane: Lane in [toServer, toClient] {
            lane.pieces.removeAll { !$0.hasArrived(by: now) }
            lane.pieces.append(Piece(content: .reset, arrival: now))
        }
        wakeEveryone()
    }

    func wakeEveryone() {
        for lane: Lane in [toServer, toClient] {
            lane.readable.raise()
            lane.writable.raise()
        }
    }

    private func arrival(after previous: Piece?) -> Duration? {
        network.isCut(route) ? nil : max(network.run.time + network.latency(of: route), previous?.arrival ?? .zero)
    }
}
