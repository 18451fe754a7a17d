import CoCore
import Glibc

/// Makes outgoing connections.
package enum TCPDialer {
    /// How long one address may take before the next is tried as well. RFC 8305 recommends this value.
    private static let headStart: Duration = .milliseconds(250)

    /// Returns the first connection to succeed, or else throws the error of the first attempt to fail.
    package static func connect(toAnyOf addresses: [SocketAddress]) throws -> TCPConnection {
        if addresses.count == 1 { return try connect(to: addresses[0]) }
        var untried: ArraySlice<SocketAddress> = alternatingFamilies(addresses)[...]
        var attempts: [Promise<Result<TCPConnection, any Error>>] = []
        var errors: [any Error] = []
        defer { for attempt: Promise<Result<TCPConnection, any Error>> in attempts { attempt.cancel() } }
        while !(untried.isEmpty && attempts.isEmpty) {
            if let address: SocketAddress = untried.popFirst() {
                attempts.append(co_async { Result { try connect(to: address) } })
            }
            var cases: [SelectCase<Int?>] = attempts.indices.map { index in attempts[index].onResult { _ in index } }
            if !untried.isEmpty { cases.append(.after(headStart) { nil }) }
            guard let finished: Int = try co_select(cases) else { continue }
            switch try attempts.remove(at: finished).await() {
            case .success(let connection): return connection
            case .failure(let error): errors.append(error)
            }
        }
        throw errors[0]
    }

    /// So that a network with no route for one family costs one head start, not one for each address.
    private static func alternatingFamilies(_ addresses: [SocketAddress]) -> [SocketAddress] {
        let preferred: [SocketAddress] = addresses.filter { $0.family == addresses[0].family }
        let others: [SocketAddress] = addresses.filter { $0.family != addresses[0].family }
        return zip(preferred, others).flatMap { [$0, $1] } + preferred.dropFirst(others.count)
            + others.dropFirst(preferred.count)
    }

    private static func connect(to remote: SocketAddress) throws -> TCPConnection {
        let (socket, local): (PolledDescriptor, SocketAddress) = try TCPSocket.open(for: remote, action: "connect to") {
            (descriptor: Int32) -> Bool in
            remote.withSystemAddress { Glibc.connect(descriptor, $0, $1) } == 0 || errno == EINPROGRESS
        }
        _ = try socket.perform(.write) { try isConnected($0, to: remote) ? true : nil }
        return TCPConnection(socket, local: local, remote: remote)
    }

    /// On Linux, asking again gives the outcome of the attempt that is under way. Never inlined, so that `errno` is
    /// this thread's.
    @inline(never)
    private static func isConnected(_ descriptor: Int32, to remote: SocketAddress) throws -> Bool {
        if remote.withSystemAddress({ Glibc.connect(descriptor, $0, $1) }) == 0 || errno == EISCONN { return true }
        if errno == EALREADY { return false }
        throw SystemCallError("connect to \(remote)", code: errno)
    }
}
