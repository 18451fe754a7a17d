import CoCore
import Glibc

/// What listeners and connections share in making a socket.
enum TCPSocket {
    /// Opens a socket for `address` and passes it to `start`, which returns false with `errno` set if it fails.
    /// Returns the socket and its own address. `action` words the error.
    static func open(
        for address: SocketAddress, action: String, start: (Int32) -> Bool
    ) throws -> (socket: PolledDescriptor, local: SocketAddress) {
        var local: SocketAddress = SocketAddress()
        let socket: PolledDescriptor = try SystemSocket.open(family: address.family, action: "\(action) \(address)") {
            (descriptor: Int32) -> Bool in
            // Nagle's algorithm stalls a second small write for 40 ms. Accepted sockets inherit the option.
            set(descriptor, Int32(IPPROTO_TCP), TCP_NODELAY, to: 1) && start(descriptor)
                && local.fill { getsockname(descriptor, $0, &$1) } == 0
        }
        return (socket, local)
    }

    static func set(_ descriptor: Int32, _ level: Int32, _ option: Int32, to value: Int32) -> Bool {
        withUnsafeBytes(of: value) { setsockopt(descriptor, level, option, $0.baseAddress, socklen_t($0.count)) == 0 }
    }
}
