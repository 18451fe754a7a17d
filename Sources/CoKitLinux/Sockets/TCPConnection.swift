import CoCore

/// A TCP connection. ``SocketConnection`` has its reads and writes.
public final class TCPConnection: SocketConnection, @unchecked Sendable {  // It holds only constants.
    /// This end.
    public let localAddress: SocketAddress
    /// The other end.
    public let remoteAddress: SocketAddress

    init(_ descriptor: PolledDescriptor, local: SocketAddress, remote: SocketAddress) {
        (localAddress, remoteAddress) = (local, remote)
        super.init(.system(SystemSocket(descriptor, peer: remote)))
    }

    init(_ stream: any SimulatedStream) throws {
        (localAddress, remoteAddress) = try (SocketAddress(stream.local), SocketAddress(stream.remote))
        super.init(.simulated(stream, peer: remoteAddress))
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
}
