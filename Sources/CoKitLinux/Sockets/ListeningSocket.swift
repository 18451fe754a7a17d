import CLinuxEvents
import CoCore
import Glibc
import Synchronization

/// A listening socket of any family: the one place where connections are accepted.
final class ListeningSocket: Sendable {
    /// Nothing announces a freed descriptor, so `accept` asks again this often. Shorter spins; longer delays clients.
    private static let exhaustionPause: Duration = .milliseconds(20)

    private let descriptor: PolledDescriptor
    /// What errors call it.
    private let name: String
    private let isClosing: Atomic<Bool> = Atomic(false)

    init(descriptor: PolledDescriptor, name: String) {
        self.descriptor = descriptor
        self.name = name
    }

    deinit {
        close()
    }

    /// Closing the descriptor is not enough. A process that another thread is starting holds a copy until its `exec`,
    /// and the socket would go on taking clients and keeping its port.
    func close() {
        isClosing.store(true, ordering: .releasing)
        _ = try? descriptor.withDescriptor { shutdown($0, Int32(SHUT_RD)) }
        descriptor.close()  // last, since whoever it wakes may listen on the address again
    }

    /// Waits for a connection, and passes its descriptor to `adopt`. The address is meaningful only for TCP.
    func accept<Connection>(_ adopt: (Int32, _ remote: SocketAddress) -> Connection) throws -> Connection {
        while true {
            if let connection: Connection = try descriptor.perform(.read, { try attempt(on: $0, adopt) }) {
                return connection
            }
            try co_delay(Self.exhaustionPause)
        }
    }

    /// Nil if no client waits, and `.some(nil)` if one does but there is no descriptor for it. Never inlined, so that
    /// `errno` is this thread's.
    @inline(never)
    private func attempt<Connection>(
        on listener: Int32, _ adopt: (Int32, SocketAddress) -> Connection
    ) throws -> Connection?? {
        while true {
            var remote: SocketAddress = SocketAddress()
            let accepted: Int32 = remote.fill { cokit_accept(listener, $0, &$1) }
            if accepted >= 0 { return adopt(accepted, remote) }
            switch errno {
            case EAGAIN:
                return .none
            case EINVAL where isClosing.load(ordering: .acquiring):
                return .none  // The wait ends with the close.
            case EMFILE, ENFILE, ENOBUFS, ENOMEM:
                return .some(nil)
            case EINTR, ECONNABORTED, EPROTO, ENETDOWN, ENETUNREACH, EHOSTDOWN, EHOSTUNREACH, ENONET, ENOPROTOOPT:
                continue  // That connection failed, not the listener.
            case let code:
                throw SystemCallError("accept on \(name)", code: code)
            }
        }
    }
}
