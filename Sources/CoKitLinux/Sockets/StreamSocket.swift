import CLinuxEvents
import CoCore
import Foundation
import Synchronization

/// A connected socket of any family: the one place where bytes are sent and received.
struct StreamSocket: ~Copyable, Sendable {
    /// The descriptor, and whom errors name. A reader holds this and not the connection, which holds the reader.
    private struct Link: Sendable {
        let descriptor: PolledDescriptor
        let peer: any CustomStringConvertible & Sendable
        /// Not so on a Unix socket, where a read also stops at bytes that were sent with a descriptor.
        let isDrainedByShortRead: Bool

        func receive(into buffer: UnsafeMutableRawBufferPointer) throws -> Int {
            try descriptor.perform(.read, isShort: { isDrainedByShortRead && $0 > 0 && $0 < buffer.count }) {
                (socket: Int32) throws -> Int? in
                guard !buffer.isEmpty else { return 0 }
                return try SystemCallError.unlessWaiting(
                    recv(socket, buffer.baseAddress, buffer.count, 0), "read from \(peer)")
            }
        }
    }

    private enum Medium {
        case system(Link)
        case simulated(any SimulatedStream, peer: SocketAddress)

        func receive(into buffer: UnsafeMutableRawBufferPointer) throws -> Int {
            switch self {
            case .system(let link): try link.receive(into: buffer)
            case .simulated(let stream, let peer):
                try SystemCallError.ifSimulationFails(to: "read from \(peer)") { try stream.read(into: buffer) }
            }
        }
    }

    private let medium: Medium
    /// Made on first use, so that a connection without one pays nothing.
    private let madeReader: AtomicLazyReference<CoReader> = AtomicLazyReference()

    init(_ descriptor: PolledDescriptor, peer: any CustomStringConvertible & Sendable) {
        medium = .system(Link(descriptor: descriptor, peer: peer, isDrainedByShortRead: peer is SocketAddress))
    }

    init(_ stream: any SimulatedStream, peer: SocketAddress) {
        medium = .simulated(stream, peer: peer)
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

    var reader: CoReader {
        madeReader.load() ?? madeReader.storeIfNil(CoReader(source: medium.receive))
    }

    /// Goes through the reader once there is one, which may hold the next bytes.
    func read(into buffer: UnsafeMutableRawBufferPointer) throws -> Int {
        guard let reader: CoReader = madeReader.load() else { return try medium.receive(into: buffer) }
        switch medium {  // Each throws once it is closed.
        case .system(let link): try link.descriptor.withDescriptor { _ in }
        case .simulated(let stream, _): try stream.checkOpen()
        }
        return try reader.read(into: buffer)
    }

    func read(upTo limit: Int) throws -> Data? {
        guard limit > 0 else { throw SystemCallError("read \(limit) bytes", code: EINVAL) }
        // One read rarely returns more, and a huge limit must not become a huge allocation.
        let capacity: Int = min(limit, 256 << 10)
        return try withUnsafeTemporaryAllocation(byteCount: capacity, alignment: 1) {
            let count: Int = try read(into: $0)
            return count == 0 ? nil : Data($0[..<count])
        }
    }

    func write(_ bytes: UnsafeRawBufferPointer) throws {
        switch medium {
        case .system(let link):
            try link.descriptor.writeAll(bytes) { (socket: Int32, rest: UnsafeRawBufferPointer) in
                try SystemCallError.unlessWaiting(
                    send(socket, rest.baseAddress, rest.count, Int32(MSG_NOSIGNAL)), "write to \(link.peer)")
            }
        case .simulated(let stream, let peer):
            try SystemCallError.ifSimulationFails(to: "write to \(peer)") { try stream.write(bytes) }
        }
    }

    func write(_ text: String) throws {
        var contiguous: String = text
        try contiguous.withUTF8 { try write(UnsafeRawBufferPointer($0)) }
    }

    func closeWrite() throws {
        switch medium {
        case .system(let link):
            try link.descriptor.withDescriptor {
                _ = try SystemCallError.unlessWaiting(
                    Int(shutdown($0, Int32(SHUT_WR))), "finish writing to \(link.peer)")
            }
        case .simulated(let stream, _): try stream.closeWrite()
        }
    }

    func close() {
        switch medium {
        case .system(let link): link.descriptor.close()
        case .simulated(let stream, _): stream.close()
        }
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
