import CoCore
import Foundation

/// A TCP connection that coroutines read and write without blocking their thread. It closes when it is released.
///
/// One coroutine may read while another writes, on any schedulers. Bound a call with `co_timeout`. Failures are
/// ``SystemCallError``; after ``close()`` every call throws `CoError.closed`.
public final class TCPConnection: Sendable {
    /// This end.
    public let localAddress: SocketAddress
    /// The other end.
    public let remoteAddress: SocketAddress

    private let socket: StreamSocket

    init(_ socket: PolledDescriptor, local: SocketAddress, remote: SocketAddress) {
        self.socket = StreamSocket(socket, peer: remote)
        localAddress = local
        remoteAddress = remote
    }

    init(_ stream: any SimulatedStream) throws {
        let (local, remote): (SocketAddress, SocketAddress) = try (
            SocketAddress(stream.local), SocketAddress(stream.remote)
        )
        socket = StreamSocket(stream, peer: remote)
        localAddress = local
        remoteAddress = remote
    }

    /// Connects to an IPv4 address, an IPv6 address or a name, which is looked up on another thread.
    ///
    /// Call it in a coroutine. If a name's first address is slow to answer, the next is tried alongside it. Cancelling
    /// gives up every attempt.
    public static func connect(host: String, port: UInt16) throws -> TCPConnection {
        guard let network: any SimulatedNetwork = Exploration.network else {
            return try TCPDialer.connect(toAnyOf: SocketAddress.resolve(host: host, port: port))
        }
        return try SystemCallError.ifSimulationFails(to: "connect to \(SocketAddress.describe(host: host, port: port))")
        {
            try TCPConnection(network.connect(host: host, port: port))
        }
    }

    /// Reads lines and exact counts. It is the same reader each time, and the connection's own reads take what it
    /// holds first, so the two can be mixed. The connection stays open while either is in use.
    public var reader: CoReader { socket.reader }

    /// Waits for bytes and copies as many as have come, and fit, into `buffer`. It allocates nothing.
    ///
    /// Call it in a coroutine. A cancelled call has taken no bytes.
    ///
    /// - Returns: The number of bytes, or 0 when the peer has finished writing or `buffer` is empty.
    public func read(into buffer: UnsafeMutableRawBufferPointer) throws -> Int {
        try socket.read(into: buffer)
    }

    /// Waits for bytes and returns at most `limit` of them, or nil when the peer has finished writing.
    ///
    /// Call it in a coroutine. A cancelled call has taken no bytes.
    public func read(upTo limit: Int = 16384) throws -> Data? {
        try socket.read(upTo: limit)
    }

    /// Writes all of `bytes`, waiting whenever the peer is behind. It allocates nothing and never raises `SIGPIPE`.
    ///
    /// Call it in a coroutine. A call that is cancelled while it waits may have sent the first part, so the
    /// connection is then good only for closing.
    public func write(_ bytes: UnsafeRawBufferPointer) throws {
        try socket.write(bytes)
    }

    /// Writes all of a `Data` or an array of bytes, with the same rules as for a raw buffer.
    @inlinable
    public func write(_ bytes: some ContiguousBytes) throws {
        try bytes.withUnsafeBytes { (buffer: UnsafeRawBufferPointer) in try write(buffer) }
    }

    /// Writes all of `text` as UTF-8, with the same rules as for a raw buffer.
    public func write(_ text: String) throws {
        try socket.write(text)
    }

    /// Tells the peer that nothing more will be written. Reading goes on. Any thread may call it, and it never waits.
    public func closeWrite() throws {
        try socket.closeWrite()
    }

    /// Closes the connection, and wakes whoever waits on it with `CoError.closed`. Any thread may call it.
    public func close() {
        socket.close()
    }
}
