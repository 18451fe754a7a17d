import CCoCore
import CoCore
import Foundation

/// Gathers small writes into large ones, for a descriptor or a stream. A full pipe or a stopped terminal holds no thread.
///
/// Several coroutines may write at once, and the bytes of one call stay together. Outside a coroutine, a call succeeds
/// if it need not wait. Call ``flush()`` when you have finished, to hear of any failure. Releasing a writer flushes it
/// too, unless the releasing code is cancelled or has an error pending, and so does the program's exit if the writer is on
/// a descriptor.
public final class CoWriter: @unchecked Sendable {  // `turn` guards `hasFailed`, and only its holder sends.
    /// The process's standard output, which is flushed by line on a terminal. Its buffer is not the one that `print`
    /// uses, so keep to one of the two.
    public static let standardOutput: CoWriter = CoWriter(descriptor: STDOUT_FILENO)
    /// The process's standard error, which is flushed by line on a terminal.
    public static let standardError: CoWriter = CoWriter(descriptor: STDERR_FILENO)

    private let buffer: WriteBuffer
    private let sink: any Sink
    private let flushesLines: Bool
    private let turn: CoSemaphore = CoSemaphore(1)
    /// Whether the last send threw, so that the program knows that not all has gone.
    private var hasFailed: Bool = false

    /// Writes to a file, a pipe, a terminal or a socket, blocking or not. A terminal gets each line at once.
    ///
    /// The descriptor stays yours: its flags are not changed, and it is not closed. Flush before you close it. A failed
    /// write throws ``SystemCallError``, and never raises `SIGPIPE`.
    public init(descriptor: Int32) {
        buffer = WriteBuffer()
        sink = DescriptorSink(descriptor, for: buffer)
        flushesLines = isatty(descriptor) == 1
    }

    /// Writes to a connection or a stream of your own, which it keeps alive.
    public init(_ stream: any CoStream) {
        buffer = WriteBuffer()
        sink = StreamSink(stream, for: buffer)
        flushesLines = false
    }

    deinit {
        do {
            try sink.finish(buffer, mayWait: !hasFailed && !co_isCancelled() && Coroutine.pendingError == nil)
        } catch is CancellationError {
            // The caller's next call throws it too.
        } catch {
            Coroutine.report(error)
        }
    }

    /// Adds `bytes` to the buffer, and waits only if that is full.
    ///
    /// A call that throws has written nothing, except that a write of 64 KiB or more, or of a line to a terminal, may
    /// have sent its first part.
    @inlinable
    public func write(_ bytes: some ContiguousBytes) throws {
        try bytes.withUnsafeBytes { try writeBytes($0) }
    }

    /// Adds `text` as UTF-8, with the same rules as for bytes.
    public func write(_ text: String) throws {
        // Unlike `withUTF8`, this needs no copy of the string, whose retain and release cost more than the write.
        try text.utf8Span.span.withUnsafeBytes { try writeBytes($0) }
    }

    /// Waits until all that has been written is with the system or the stream.
    ///
    /// If it is cancelled, the next flush goes on where it was. TLS and streams of your own do not say how far a write
    /// got, so with them every later call throws instead.
    public func flush() throws {
        try withTurn { try sink.send(buffer) }
    }

    @usableFromInline @inline(__always)
    func writeBytes(_ bytes: UnsafeRawBufferPointer) throws {
        try cco_checkpoint().check()
        let endsLine: Bool = flushesLines && bytes.contains(0x0A)
        if endsLine || !buffer.append(bytes) { try flushAndWrite(bytes, atOnce: endsLine) }
    }

    @inline(never)
    private func flushAndWrite(_ bytes: UnsafeRawBufferPointer, atOnce: Bool) throws {
        try withTurn {
            // Others may fill the buffer again while it is being sent.
            repeat {
                try sink.send(buffer)
                if !atOnce && buffer.append(bytes) { return }
            } while !atOnce && bytes.count < WriteBuffer.usualCapacity && !buffer.unsent.isEmpty
            try sink.send(WriteBuffer(borrowing: bytes))
        }
    }

    private func withTurn(_ send: () throws -> Void) throws {
        try turn.withPermit {
            hasFailed = true
            try send()
            hasFailed = false
        }
    }
}
