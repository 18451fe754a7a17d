import CoCore
import Foundation

/// A TCP connection that coroutines read and write without blocking their thread. It closes when it is released.
///
/// One coroutine may read while another writes, on any schedulers. Bound a call with `co_timeout`. Failures are
/// ``SystemCallError``; after ``close()`` every call throws `CoError.closed`.
public final class TCPConnection: Sendable {
    /// This end.
    public let localAddress: SocketAddress
    /// The other end.
    public let remoteAddress: SocketAddress

    private let socket: PolledDescriptor

    init(_ socket: PolledDescriptor, local: SocketAddress, remote: SocketAddress) {
        self.socket = socket
        localAddress = local
        remoteAddress = remote
    }

    /// Connects to an IPv4 address, an IPv6 address or a name, which is looked up on another thread.
    ///
    /// Call it in a coroutine. If a name's first address is slow to answer, the next is tried alongside it. Cancelling
    /// gives up every attempt.
    public static func connect(host: String, port: UInt16) throws -> TCPConnection {
        try TCPDialer.connect(toAnyOf: SocketAddress.resolve(host: host, port: port))
    }

    /// Waits for bytes and copies as many as have come, and fit, into `buffer`. It allocates nothing.
    ///
    /// Call it in a coroutine. A cancelled call has taken no bytes.
    ///
    /// - Returns: The number of bytes, or 0 when the peer has finished writing or `buffer` is empty.
    public func read(into buffer: UnsafeMutableRawBufferPointer) throws -> Int {
        try socket.perform(.read, isShort: { $0 > 0 && $0 < buffer.count }) { (descriptor: Int32) throws -> Int? in
            buffer.isEmpty ? 0 : try check(recv(descriptor, buffer.baseAddress, buffer.count, 0), "read from")
        }
    }

    /// Waits for bytes and returns at most `limit` of them, or nil when the peer has finished writing.
    ///
    /// Call it in a coroutine. A cancelled call has taken no bytes.
    public func read(upTo limit: Int = 16384) throws -> Data? {
        guard limit > 0 else { throw SystemCallError("read \(limit) bytes", code: EINVAL) }
        // One read rarely returns more, and a huge limit must not become a huge allocation.
        let capacity: Int = min(limit, 256 << 10)
        return try withUnsafeTemporaryAllocation(byteCount: capacity, alignment: 1) {
            let count: Int = try read(into: $0)
            return count == 0 ? nil : Data($0[..<count])
        }
    }

    /// Writes all of `bytes`, waiting whenever the peer is behind. It allocates nothing and never raises `SIGPIPE`.
    ///
    /// Call it in a coroutine. A call that is cancelled while it waits may have sent the first part, so the
    /// connection is then good only for closing.
    public func write(_ bytes: UnsafeRawBufferPointer) throws {
        var rest: UnsafeRawBufferPointer = bytes
        repeat {
            let count: Int = try socket.perform(.write) { (descriptor: Int32) throws -> Int? in
                try check(send(descriptor, rest.baseAddress, rest.count, Int32(MSG_NOSIGNAL)), "write to")
            }
            rest = UnsafeRawBufferPointer(rebasing: rest[count...])
        } while !rest.isEmpty
    }

    /// Writes all of a `Data` or an array of bytes, with the same rules as for a raw buffer.
    @inlinable
    public func write(_ bytes: some ContiguousBytes) throws {
        try bytes.withUnsafeBytes { (buffer: UnsafeRawBufferPointer) in try write(buffer) }
    }

    /// Writes all of `text` as UTF-8, with the same rules as for a raw buffer.
    public func write(_ text: String) throws {
        var contiguous: String = text
        try contiguous.withUTF8 { try write(UnsafeRawBufferPointer($0)) }
    }

    /// Tells the peer that nothing more will be written. Reading goes on. Any thread may call it, and it never waits.
    public func closeWrite() throws {
        try socket.withDescriptor { _ = try check(Int(shutdown($0, Int32(SHUT_WR))), "finish writing to") }
    }

    /// Closes the connection, and wakes whoever waits on it with `CoError.closed`. Any thread may call it.
    public func close() {
        socket.close()
    }

    /// Returns nil if the call would have had to wait. Never inlined, so that `errno` is this thread's.
    @inline(never)
    private func check(_ result: Int, _ action: StaticString) throws -> Int? {
        if result >= 0 { return result }
        if errno == EAGAIN { return nil }
        throw SystemCallError("\(action) \(remoteAddress)", code: errno)
    }
}
