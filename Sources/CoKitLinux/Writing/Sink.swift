import CoCore

/// Where a ``CoWriter`` sends its bytes.
protocol Sink: Sendable {
    /// Sends what `buffer` holds now, and takes out of it what has gone, even if it throws. Calls never overlap.
    func send(_ buffer: WriteBuffer) throws

    /// The last call, when the writer is released. `mayWait` is false if the program has a failure to hear of, or
    /// has heard of one.
    func finish(_ buffer: WriteBuffer, mayWait: Bool) throws
}

/// Sends to a ``CoStream``.
final class StreamSink: Sink, @unchecked Sendable {  // Calls never overlap.
    private let stream: any CoStream
    private let socket: SystemSocket?
    /// The writer's own, which is sealed on a failure so that the next write hears of it.
    private let ownBuffer: WriteBuffer
    /// A stream does not say how much of a failed write has gone, so going on could repeat or leave out bytes.
    private var failure: (any Error)?

    init(_ stream: any CoStream, for ownBuffer: WriteBuffer) {
        (self.stream, socket, self.ownBuffer) = (stream, (stream as? SocketConnection)?.systemSocket, ownBuffer)
    }

    func send(_ buffer: WriteBuffer) throws {
        if let failure { throw failure }
        while case let bytes:UnsafeRawBufferPointer = buffer.unsent, !bytes.isEmpty {
            if buffer.didSend(try socket?.writeSome(bytes) ?? writeAll(bytes), of: bytes) { return }
        }
    }

    func finish(_ buffer: WriteBuffer, mayWait: Bool) throws {
        if mayWait { try send(buffer) }
    }

    private func writeAll(_ bytes: UnsafeRawBufferPointer) throws -> Int {
        try co_checkCancellation()
        do {
            try stream.write(bytes)
            return bytes.count
        } catch {
            failure = error is CancellationError ? CoError.closed.because("an earlier write was cut short") : error
            ownBuffer.seal()
            throw error
        }
    }
}
