import CCoCore
import CoCore
import Glibc

/// One end of a connection: an IPv4 or IPv6 address and a port.
public struct SocketAddress: Sendable, Hashable, CustomStringConvertible {
    /// The address in numbers, such as `127.0.0.1` or `::1`.
    public var host: String {
        var text: [UInt8] = Array(repeating: 0, count: Int(NI_MAXHOST))
        _ = withSystemAddress { getnameinfo($0, $1, &text, socklen_t(text.count), nil, 0, NI_NUMERICHOST) }
        return String(decoding: text.prefix { $0 != 0 }, as: UTF8.self)
    }

    /// The port.
    public var port: UInt16 { UInt16(bigEndian: storage.sin6_port) }

    /// Host and port as in a URL: `127.0.0.1:80` or `[::1]:80`.
    public var description: String { Self.describe(host: host, port: port) }

    /// The larger of the two layouts, which have the family and the port in the same places.
    private var storage: sockaddr_in6 = sockaddr_in6()
    private var length: socklen_t = socklen_t(MemoryLayout<sockaddr_in6>.size)

    var family: Int32 { Int32(storage.sin6_family) }

    /// Whether both have the same host and port.
    public static func == (left: SocketAddress, right: SocketAddress) -> Bool {
        left.port == right.port && left.host == right.host
    }

    /// Hashes the host and the port.
    public func hash(into hasher: inout Hasher) {
        hasher.combine(host)
        hasher.combine(port)
    }

    /// Lets a call such as `accept` or `getsockname` write the address, and returns what it does.
    mutating func fill(with call: (UnsafeMutablePointer<sockaddr>, inout socklen_t) -> Int32) -> Int32 {
        withUnsafeMutablePointer(to: &storage) {
            $0.withMemoryRebound(to: sockaddr.self, capacity: 1) { call($0, &length) }
        }
    }

    func withSystemAddress(_ call: (UnsafePointer<sockaddr>, socklen_t) -> Int32) -> Int32 {
        withUnsafePointer(to: storage) { $0.withMemoryRebound(to: sockaddr.self, capacity: 1) { call($0, length) } }
    }

    static func describe(host: String, port: UInt16) -> String {
        host.contains(":") ? "[\(host)]:\(port)" : "\(host):\(port)"
    }

    /// The addresses of `host`, best first and never none. It waits only for a name, which another thread looks up.
    package static func resolve(host: String, port: UInt16) throws -> [SocketAddress] {
        try co_checkCancellation()
        // C would read only up to the NUL, and so find another host.
        guard !host.utf8.contains(0) else { throw SystemCallError("resolve \(host.debugDescription)", code: EINVAL) }
        if let numeric: [SocketAddress] = try? lookUp(host, port, flags: AI_NUMERICHOST) { return numeric }
        let job: BlockingJob<[SocketAddress]> = BlockingJob(abandoning: true) { try lookUp(host, port, flags: 0) }
        job.submit(to: CCO_LANE_LOOKUPS)
        return try job.promise.await()
    }

    static func lookUp(_ host: String, _ port: UInt16, flags: Int32) throws -> [SocketAddress] {
        var hints: addrinfo = addrinfo()
        hints.ai_flags = flags | AI_NUMERICSERV
        hints.ai_socktype = Int32(SOCK_STREAM.rawValue)
        var list: UnsafeMutablePointer<addrinfo>?
        let status: Int32 = getaddrinfo(host, String(port), &hints, &list)
        if status == EAI_SYSTEM { throw SystemCallError("resolve \(host)", code: errno) }
        guard status == 0, let first: addrinfo = list?.pointee else {
            throw SystemCallError("resolve \(host)", code: EHOSTUNREACH, reason: String(cString: gai_strerror(status)))
        }
        defer { freeaddrinfo(list) }
        return sequence(first: first) { $0.ai_next?.pointee }.map { (entry: addrinfo) -> SocketAddress in
            var address: SocketAddress = SocketAddress()
            address.length = min(address.length, entry.ai_addrlen)
            memcpy(&address.storage, entry.ai_addr, Int(address.length))
            return address
        }
    }
}
