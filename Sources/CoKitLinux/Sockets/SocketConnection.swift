import CoCore
import Glibc

/// What a ``TCPConnection`` and a ``UnixConnection`` both are: a connected socket, which closes when it is released.
///
/// One coroutine may read while another writes, on any schedulers. Bound a call with `co_timeout`. Failures are
/// ``SystemCallError``; after ``close()`` every call throws `CoError.closed`.
public class SocketConnection: CoStream, @unchecked Sendable {  // It and its subclasses hold only constants.
    enum Medium {
        case system(SystemSocket)
        case simulated(any SimulatedStream, peer: SocketAddress)

        func read(into buffer: UnsafeMutableRawBufferPointer) throws -> Int {
            switch self {
            case .system(let socket): try socket.read(into: buffer)
            case .simulated(let stream, let peer):
                try SystemCallError.ifSimulationFails(to: "read from \(peer)") { try stream.read(into: buffer) }
            }
        }
    }

    private let medium: Medium
    private let lazyReader: LazyReader = LazyReader()

    init(_ medium: Medium) {
        self.medium = medium
    }

    /// Reads lines and exact counts. It is the same reader each time, and the connection's own reads take what it
    /// holds first, so the two can be mixed. The connection stays open while either is in use.
    public final var reader: CoReader { lazyReader.get(source: medium.read) }

    /// Nil on an exploration's network.
    final var systemSocket: SystemSocket? {
        if case .system(let socket) = medium { socket } else { nil }
    }

    /// Waits for bytes and copies as many as have come, and fit, into `buffer`. It allocates nothing.
    ///
    /// Call it in a coroutine. A cancelled call has taken no bytes.
    ///
    /// - Returns: The number of bytes, or 0 when the peer has finished writing or `buffer` is empty.
    public final func read(into buffer: UnsafeMutableRawBufferPointer) throws -> Int {
        guard let reader: CoReader = lazyReader.ifMade else { return try medium.read(into: buffer) }
        switch medium {  // Each throws once it is closed.
        case .system(let socket): try socket.descriptor.withDescriptor { _ in }
        case .simulated(let stream, _): try stream.checkOpen()
        }
        return try reader.read(into: buffer)
    }

    /// Writes all of `bytes`, waiting whenever the peer is behind. It allocates nothing and never raises `SIGPIPE`.
    ///
    /// Call it in a coroutine. A call that is cancelled while it waits may have sent the first part, so the
    /// connection is then good only for closing.
    public final func write(_ bytes: UnsafeRawBufferPointer) throws {
        switch medium {
        case .system(let socket): try socket.write(bytes)
        case .simulated(let stream, let peer):
            try SystemCallError.ifSimulationFails(to: "write to \(peer)") { try stream.write(bytes) }
        }
    }

    /// Tells the peer that nothing more will be written. Reading goes on. Any thread may call it, and it never waits.
    public final func closeWrite() throws {
        if let pending: any Error = Coroutine.pendingError { throw pending }
        switch medium {
        case .system(let socket): try socket.shutDown(SHUT_WR)
        case .simulated(let stream, _): try stream.closeWrite()
        }
    }

    /// Closes the connection, and wakes whoever waits on it with `CoError.closed`. Any thread may call it.
    public final func close() {
        switch medium {
        case .system(let socket): socket.descriptor.close()
        case .simulated(let stream, _): stream.close()
        }
    }
}
