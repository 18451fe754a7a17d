import CoCore
import Glibc

/// One end of a connection, with the rules of a TCP socket on Linux.
final class Stream: SimulatedStream, @unchecked Sendable {  // See Network.
    /// What can be written and not yet read. It is about what Linux starts a connection with.
    private static let bufferSize: Int = 256 << 10
    /// For one write. More would find no other kind of bug, and would make every run longer.
    private static let mostSplits: Int = 3

    let local: SimulatedAddress
    let remote: SimulatedAddress

    private let connection: Connection
    private let incoming: Connection.Lane
    private let outgoing: Connection.Lane
    private var hasFinishedWriting: Bool = false

    init(_ connection: Connection, isClient: Bool) {
        self.connection = connection
        let server: SimulatedAddress = connection.route.server
        (local, remote) = isClient ? (connection.client, server) : (server, connection.client)
        incoming = isClient ? connection.toClient : connection.toServer
        outgoing = isClient ? connection.toServer : connection.toClient
    }

    deinit {
        close()
    }

    private var network: Network { connection.network }
    private var now: Duration { network.run.time }

    func checkOpen() throws {
        try network.checkCurrent()
        if incoming.isReaderClosed { throw CoError.closed }
    }

    func read(into buffer: UnsafeMutableRawBufferPointer) throws -> Int {
        try Signal.giveWay()
        while true {
            try checkOpen()
            guard !buffer.isEmpty else { return 0 }
            guard let first: Connection.Piece = incoming.pieces.first, first.hasArrived(by: now) else {
                try incoming.readable.wait(atMost: incoming.pieces.first?.arrival.map { $0 - now })
                continue
            }
            switch first.content {
            case .bytes: return take(into: buffer)
            case .end: return 0
            case .reset: throw SimulatedFault(ECONNRESET)
            }
        }
    }

    func write(_ bytes: UnsafeRawBufferPointer) throws {
        try Signal.giveWay()
        var rest: ArraySlice<UInt8> = ArraySlice(bytes)
        repeat {
            let part: ArraySlice<UInt8> = rest.prefix(try waitForRoom())
            rest = rest.dropFirst(part.count)
            if !part.isEmpty { send(part) }
        } while !rest.isEmpty
        Signal.giveWayAfterwards()
    }

    func closeWrite() throws {
        try checkOpen()
        if !hasFinishedWriting { connection.send(.end, on: outgoing) }
        hasFinishedWriting = true
        outgoing.writable.raise()
    }

    /// Closing with bytes unread resets the connection.
    func close() {
        if network.isCurrent { close(abruptly: incoming.size > 0) }
    }

    func close(abruptly: Bool) {
        guard !incoming.isReaderClosed else { return }
        incoming.isReaderClosed = true
        connection.send(abruptly ? .reset : .end, on: outgoing)
        connection.wakeEveryone()
    }

    private func take(into buffer: UnsafeMutableRawBufferPointer) -> Int {
        var count: Int = 0
        while count < buffer.count, let first: Connection.Piece = incoming.pieces.first, first.hasArrived(by: now),
            case .bytes(let bytes, let stopsRead) = first.content
        {
            let part: ArraySlice<UInt8> = bytes.prefix(buffer.count - count)
            part.withUnsafeBytes { UnsafeMutableRawBufferPointer(rebasing: buffer[count...]).copyMemory(from: $0) }
            count += part.count
            if part.count < bytes.count {
                incoming.pieces[0].content = .bytes(bytes.dropFirst(part.count), stopsRead: stopsRead)
            } else {
                incoming.pieces.removeFirst()
            }
            if stopsRead { break }
        }
        incoming.size -= count
        incoming.writable.raise()
        return count
    }

    private func waitForRoom() throws -> Int {
        while true {
            try checkOpen()
            if hasFinishedWriting { throw SimulatedFault(EPIPE) }
            let reset: Duration? = incoming.endsInReset ? incoming.pieces.last?.arrival : nil
            if let reset, reset <= now { throw SimulatedFault(outgoing.isReaderClosed ? EPIPE : ECONNRESET) }
            if outgoing.size < Self.bufferSize { return Self.bufferSize - outgoing.size }
            try outgoing.writable.wait(atMost: reset.map { $0 - now })
        }
    }

    /// A write that is lost succeeds all the same. Only a later call hears of it.
    private func send(_ bytes: ArraySlice<UInt8>) {
        guard !network.choosesToReset() else { return connection.reset() }
        var rest: ArraySlice<UInt8> = bytes
        var sizes: [Int] = []
        while sizes.count < Self.mostSplits, rest.count > 1, network.run.happens(oneIn: 2) {
            let size: Int = 1 + network.run.choose(among: rest.count - 1)
            connection.send(.bytes(rest.prefix(size), stopsRead: true), on: outgoing)
            rest = rest.dropFirst(size)
            sizes.append(size)
        }
        connection.send(.bytes(rest, stopsRead: false), on: outgoing)
        if !sizes.isEmpty {
            let parts: String = (sizes + [rest.count]).map(String.init).joined(separator: " + ")
            network.run.note(
                "the network splits \(bytes.count) bytes for \(network.hosts.describe(remote)) into \(parts)")
        }
        if outgoing.isReaderClosed { connection.send(.reset, on: incoming) }
    }
}
