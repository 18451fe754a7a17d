import CoCore
import Glibc

/// A connection over a Unix socket. ``SocketConnection`` has its reads and writes.
public final class UnixConnection: SocketConnection, @unchecked Sendable {  // It holds only constants.
    /// Nothing announces room in a listener's queue, so `connect` asks again this often (a guess).
    private static let fullQueuePause: Duration = .milliseconds(5)

    /// The listener's path, at either end.
    public let path: String

    init(_ descriptor: PolledDescriptor, path: String) {
        self.path = path
        super.init(.system(SystemSocket(descriptor, peer: path)))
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
}
