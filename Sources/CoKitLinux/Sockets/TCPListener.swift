import CoCore
import Glibc

/// A socket that accepts TCP connections. It closes when it is released.
public final class TCPListener: Sendable {
    /// Where it listens, with the port that the system chose if asked for port 0.
    public let address: SocketAddress

    private enum Medium {
        case system(ListeningSocket)
        case simulated(any SimulatedListener)
    }

    private let medium: Medium

    /// Starts listening.
    ///
    /// With a numeric host it never waits, and any thread may call it. A name is looked up on another thread while
    /// the calling coroutine waits, and cancelling ends that wait.
    ///
    /// - Parameters:
    ///   - host: An address or a name. `0.0.0.0` means every IPv4 address, and `::` every address of both families.
    ///     Of a name's addresses an IPv4 one is preferred.
    ///   - port: The port, or 0 for any free one.
    public init(host: String, port: UInt16) throws {
        if let network: any SimulatedNetwork = Exploration.network {
            let place: String = SocketAddress.describe(host: host, port: port)
            let listener: any SimulatedListener = try SystemCallError.ifSimulationFails(to: "listen on \(place)") {
                try network.listen(host: host, port: port)
            }
            address = try SocketAddress(listener.address)
            medium = .simulated(listener)
            return
        }
        let candidates: [SocketAddress] = try SocketAddress.resolve(host: host, port: port)
        let wanted: SocketAddress = candidates.first { $0.family == AF_INET } ?? candidates[0]
        let opened: PolledDescriptor
        (opened, address) = try TCPSocket.open(for: wanted, action: "listen on") { (descriptor: Int32) -> Bool in
            TCPSocket.set(descriptor, SOL_SOCKET, SO_REUSEADDR, to: 1)
                && (wanted.family == AF_INET || TCPSocket.set(descriptor, Int32(IPPROTO_IPV6), IPV6_V6ONLY, to: 0))
                && wanted.withSystemAddress { bind(descriptor, $0, $1) } == 0
                && listen(descriptor, .max) == 0  // The kernel lowers it to net.core.somaxconn.
        }
        medium = .system(ListeningSocket(descriptor: opened, name: address.description))
    }

    /// Waits for the next connection. Any number of coroutines may wait at once.
    ///
    /// While the process is out of descriptors it goes on waiting, and clients stay in the kernel's queue. A cancelled
    /// call has taken no connection. Once the listener is closed it throws `CoError.closed`.
    public func accept() throws -> TCPConnection {
        switch medium {
        case .system(let socket):
            try socket.accept { (descriptor: Int32, remote: SocketAddress) in
                var local: SocketAddress = address
                _ = local.fill { getsockname(descriptor, $0, &$1) }
                return TCPConnection(PolledDescriptor(owning: descriptor), local: local, remote: remote)
            }
        case .simulated(let listener): try TCPConnection(listener.accept())
        }
    }

    /// Stops listening and wakes whoever waits in ``accept()``. Accepted connections stay open. Any thread may call it.
    public func close() {
        switch medium {
        case .system(let socket): socket.close()
        case .simulated(let listener): listener.close()
        }
    }
}
