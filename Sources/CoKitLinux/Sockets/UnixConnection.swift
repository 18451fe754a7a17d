import CoCore
import Foundation

/// A connection over a Unix socket. It is used as a ``TCPConnection`` is, and closes when it is released.
public final class UnixConnection: Sendable {
    /// Nothing announces room in a listener's queue, so `connect` asks again this often (a guess).
    private static let fullQueuePause: Duration = .milliseconds(5)

    /// The listener's path, at either end.
    public let path: String

    private let socket: StreamSocket

    init(_ descriptor: PolledDescriptor, path: String) {
        socket = StreamSocket(descriptor, peer: path)
        self.path = path
    }

    /// Connects to a path or, after `@`, to an abstract name. It waits only while the listener's queue is full.
    public static func connect(path: String) throws -> UnixConnection {
        try co_checkCancellation()
        let address: UnixAddress = try UnixAddress(path, action: "connect to")
        while true {
            do {
                return UnixConnection(try address.connect(), path: path)
            } catch let error as SystemCallError where error.code == EAGAIN {
                try co_delay(fullQueuePause)
            }
        }
    }

    /// The same as ``TCPConnection/reader``.
    public var reader: CoReader { socket.reader }

    /// The same as ``TCPConnection/read(into:)``.
    public func read(into buffer: UnsafeMutableRawBufferPointer) throws -> Int {
        try socket.read(into: buffer)
    }

    /// The same as ``TCPConnection/read(upTo:)``.
    public func read(upTo limit: Int = 16384) throws -> Data? {
        try socket.read(upTo: limit)
    }

    /// Writes all of `bytes`, waiting whenever the peer is behind. It never raises `SIGPIPE`.
    ///
    /// A call that is cancelled while it waits may have sent the first part.
    public func write(_ bytes: some ContiguousBytes) throws {
        try bytes.withUnsafeBytes { try socket.write($0) }
    }

    /// Writes all of `text` as UTF-8, with the same rules as for bytes.
    public func write(_ text: String) throws {
        try socket.write(text)
    }

    /// The same as ``TCPConnection/closeWrite()``.
    public func closeWrite() throws {
        try socket.closeWrite()
    }

    /// The same as ``TCPConnection/close()``.
    public func close() {
        socket.close()
    }
}
