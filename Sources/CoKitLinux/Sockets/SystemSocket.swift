import CLinuxEvents
import CoCore
import Glibc

/// A connected socket of any family: the one place where bytes are sent and received.
struct SystemSocket: Sendable {
    let descriptor: PolledDescriptor
    /// Whom errors name.
    private let peer: any CustomStringConvertible & Sendable
    /// Not so on a Unix socket, where a read also stops at bytes that were sent with a descriptor.
    private let isDrainedByShortRead: Bool

    init(_ descriptor: PolledDescriptor, peer: some CustomStringConvertible & Sendable) {
        (self.descriptor, self.peer, isDrainedByShortRead) = (descriptor, peer, type(of: peer) == SocketAddress.self)
    }

    /// Opens a non-blocking socket and passes it to `start`, which returns false with `errno` set if it fails.
    /// Never inlined, so that `errno` is this thread's.
    @inline(never)
    static func open(
        family: Int32, action: @autoclosure () -> String, start: (Int32) -> Bool
    ) throws -> PolledDescriptor {
        let type: UInt32 = SOCK_STREAM.rawValue | SOCK_NONBLOCK.rawValue | SOCK_CLOEXEC.rawValue
        let descriptor: Int32 = socket(family, Int32(type), 0)
        guard descriptor >= 0, start(descriptor) else {
            let error: SystemCallError = SystemCallError(action(), code: errno)
            if descriptor >= 0 { Glibc.close(descriptor) }
            throw error
        }
        return PolledDescriptor(owning: descriptor)
    }

    /// Whether the kernel holds bytes that the peer has had no room for.
    var hasUnsentBytes: Bool { (try? descriptor.withDescriptor { cokit_unsent_bytes($0) > 0 }) ?? false }

    func read(into buffer: UnsafeMutableRawBufferPointer) throws -> Int {
        try descriptor.perform(.read, isShort: { isDrainedByShortRead && $0 > 0 && $0 < buffer.count }) {
            (socket: Int32) throws -> Int? in
            guard !buffer.isEmpty else { return 0 }
            return try SystemCallError.unlessWaiting(
                recv(socket, buffer.baseAddress, buffer.count, 0), "read from \(peer)")
        }
    }

    func write(_ bytes: UnsafeRawBufferPointer) throws {
        try descriptor.writeAll(bytes, by: writeIfReady)
    }

    /// Waits for room, and returns how many bytes it took. A call that throws has written none.
    func writeSome(_ bytes: UnsafeRawBufferPointer) throws -> Int {
        try descriptor.perform(.write) { try writeIfReady($0, bytes) }
    }

    /// Returns how many bytes there was room for.
    func writeWithoutWaiting(_ bytes: UnsafeRawBufferPointer) throws -> Int {
        try descriptor.withDescriptor { try writeIfReady($0, bytes) ?? 0 }
    }

    /// `direction` is `SHUT_RD` or `SHUT_WR`.
    func shutDown(_ direction: Int) throws {
        try descriptor.withDescriptor {
            _ = try SystemCallError.unlessWaiting(Int(shutdown($0, Int32(direction))), "finish writing to \(peer)")
        }
    }

    /// Drops a few bytes that have come and were never read, which would turn a close into a reset.
    func discardUnreadBytes() {
        withUnsafeTemporaryAllocation(byteCount: 1024, alignment: 1) { (room: UnsafeMutableRawBufferPointer) in
            try? descriptor.withDescriptor { (socket: Int32) in
                for _ in 0..<16 where recv(socket, room.baseAddress, room.count, 0) < room.count { break }
            }
        }
    }

    private func writeIfReady(_ socket: Int32, _ bytes: UnsafeRawBufferPointer) throws -> Int? {
        try SystemCallError.unlessWaiting(
            send(socket, bytes.baseAddress, bytes.count, Int32(MSG_NOSIGNAL)), "write to \(peer)")
    }
}

extension PolledDescriptor {
    /// Repeats `attempt`, which returns how many bytes it wrote or nil if there was no room, until none are left.
    @inline(__always)
    func writeAll(_ bytes: UnsafeRawBufferPointer, by attempt: (Int32, UnsafeRawBufferPointer) throws -> Int?) throws {
        var rest: UnsafeRawBufferPointer = bytes
        repeat {
            let count: Int = try perform(.write) { try attempt($0, rest) }
            rest = UnsafeRawBufferPointer(rebasing: rest[count...])
        } while !rest.isEmpty
    }
}
