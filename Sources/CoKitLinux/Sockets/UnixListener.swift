import CoCore
import Glibc

/// A Unix socket that accepts connections. It closes, and removes its file, when it is released.
public final class UnixListener: Sendable {
    /// Where it listens.
    public let path: String

    private let socket: ListeningSocket
    /// The file that was made, until it is removed. By then its path may belong to another listener.
    private let file: Guarded<(path: String, status: stat)?>

    /// Starts listening. Any thread may call it, and it never waits.
    ///
    /// A socket file that nothing listens on, as after a crash, is replaced. Any other file is left alone, and the
    /// call throws ``SystemCallError`` with `EADDRINUSE`.
    ///
    /// - Parameter path: At most 107 bytes. After `@` it is a name in the abstract namespace, and no file is made.
    public init(path: String) throws {
        let address: UnixAddress = try UnixAddress(path, action: "listen on")
        let descriptor: PolledDescriptor
        do {
            descriptor = try address.listen()
        } catch let error as SystemCallError where error.code == EADDRINUSE && Self.isLeftOver(address) {
            unlink(path)
            descriptor = try address.listen()
        }
        self.path = path
        socket = ListeningSocket(descriptor: descriptor, name: path)
        let status: stat? = address.isAbstract ? nil : FileSystem.status(of: path, followingLinks: false)
        file = Guarded(status.map { (FileSystem.absolute(path), $0) })
    }

    deinit {
        close()
    }

    /// Waits for the next connection, with the same rules as ``TCPListener/accept()``.
    public func accept() throws -> UnixConnection {
        try socket.accept { (descriptor: Int32, _) in UnixConnection(PolledDescriptor(owning: descriptor), path: path) }
    }

    /// Stops listening, removes the file and wakes whoever waits in ``accept()``. Accepted connections stay open. Any
    /// thread may call it.
    public func close() {
        if let (path, status): (String, stat) = file.withLock({ $0.take() }),
            FileSystem.status(of: path, followingLinks: false)?.isSameFile(as: status) == true
        {
            unlink(path)
        }
        socket.close()
    }

    private static func isLeftOver(_ address: UnixAddress) -> Bool {
        guard !address.isAbstract, FileSystem.status(of: address.path, followingLinks: false)?.isSocket == true else {
            return false
        }
        do {
            _ = try address.connect()
            return false
        } catch {
            return (error as? SystemCallError)?.code == ECONNREFUSED
        }
    }
}
