import CoCore
import Foundation

/// Bytes in both directions, which coroutines read and write without blocking their thread.
///
/// TCP, Unix and TLS connections are streams. Conform a class of your own, and ``CoReader``, ``CoWriter`` and TLS work
/// over it. One coroutine may read while another writes.
public protocol CoStream: AnyObject, Sendable {
    /// Waits for bytes and copies as many as have come, and fit, into `buffer`. A cancelled call has taken no bytes.
    ///
    /// - Returns: The number of bytes, or 0 when the peer has finished writing or `buffer` is empty.
    func read(into buffer: UnsafeMutableRawBufferPointer) throws -> Int

    /// Writes all of `bytes`, waiting whenever the peer is behind.
    ///
    /// A call that is cancelled while it waits may have sent the first part, so the stream is then good only for
    /// closing.
    func write(_ bytes: UnsafeRawBufferPointer) throws

    /// Tells the peer that nothing more will be written. Reading goes on.
    func closeWrite() throws

    /// Closes the stream, and wakes whoever waits on it with `CoError.closed`. Any thread may call it, any number of
    /// times, and it never waits.
    func close()
}

extension CoStream {
    /// Waits for bytes and returns at most `limit` of them, or nil when the peer has finished writing.
    ///
    /// Call it in a coroutine. A cancelled call has taken no bytes.
    public func read(upTo limit: Int = 16384) throws -> Data? {
        guard limit > 0 else { throw SystemCallError("read \(limit) bytes", code: EINVAL) }
        // One read rarely returns more, and a huge limit must not become a huge allocation.
        return try withUnsafeTemporaryAllocation(byteCount: min(limit, 256 << 10), alignment: 1) {
            let count: Int = try read(into: $0)
            return count == 0 ? nil : Data(UnsafeRawBufferPointer(rebasing: $0[..<count]))
        }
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
}
