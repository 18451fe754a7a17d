import CCoCore
import CoCore
import Foundation

/// Reads lines, exact counts or whatever has come, from a descriptor, a stream, a process or an HTTP body.
///
/// A call that throws has consumed nothing, so after a timeout the next call goes on where the last one was. Several
/// coroutines may read at once, and each call gets bytes of its own. Outside a coroutine, a call succeeds if it need
/// not wait.
public final class CoReader: @unchecked Sendable {  // `lock` guards `state`, and only the holder of `turn` reads.
    /// Waits for bytes, copies some into the room and returns how many, or 0 at the end. If it throws it has lost none.
    package typealias Source = (_ room: UnsafeMutableRawBufferPointer) throws -> Int

    private struct State: ~Copyable {
        var buffer: ReadBuffer = ReadBuffer(returnEndsLine: false)
        /// Whether nothing has been taken yet, so that a byte order mark may come next.
        var isAtStart: Bool = true
        /// Whether a line has been skipped in part. Its rest is dropped as it comes, or it would pass for a line.
        var isSkipping: Bool = false
    }

    /// The process's standard input. Its buffer is not the one that `readLine()` uses, so keep to one of the two.
    public static let standardInput: CoReader = CoReader(descriptor: STDIN_FILENO)

    private let lock: SpinLock = SpinLock()
    /// Not plain properties, whose exclusivity checks would cost as much as a line does.
    private let state: UnsafeMutablePointer<State> = .allocate(capacity: 1)
    private let turn: CoSemaphore = CoSemaphore(1)
    private let source: Source

    package init(source: @escaping Source) {
        self.source = source
        state.initialize(to: State())
    }

    /// Reads from a file, a pipe, a terminal or a socket, blocking or not.
    ///
    /// The descriptor stays yours: its flags are not changed, and it is not closed. Keep it open while you read.
    /// A failed read throws ``SystemCallError`` or, from a file, `CocoaError`.
    public convenience init(descriptor: Int32) {
        self.init(source: DescriptorSource(descriptor).read)
    }

    /// Reads from a connection or a stream of your own, which it keeps alive.
    ///
    /// It reads ahead, so from now on read the stream only through this reader.
    public convenience init(_ stream: any CoStream) {
        self.init(source: stream.read(into:))
    }

    deinit {
        state.deinitialize(count: 1).deallocate()
    }

    /// Waits for the next line and returns it without its LF or CRLF, or nil at the end. The last line needs no end,
    /// and a byte order mark before the first is dropped.
    ///
    /// - Throws: ``ReadError`` if the line has more than `limit` bytes or is not UTF-8. It is then still unread.
    public func line(limit: Int = 1 << 20) throws -> String? {
        try nextLine(limit: limit, String.init(validatingUTF8Bytes:isKnownASCII:))
    }

    /// The same as ``line(limit:)``, for a line in any encoding.
    public func lineBytes(limit: Int = 1 << 20) throws -> Data? {
        try nextLine(limit: limit) { (bytes: UnsafeRawBufferPointer, _) in Data(bytes) }
    }

    /// Discards the next line, however long it is and whatever its bytes, as after a ``ReadError``. At the end of the
    /// input it does nothing.
    ///
    /// If it throws part of the way through, the next call of any kind first finishes that line. Calling this one again
    /// does only that.
    public func skipLine() throws {
        try co_checkCancellation()
        var hasBegun: Bool = locked { $0.isSkipping }
        _ = try waitToTake { (state: inout State) -> Void? in
            if hasBegun { return () }
            guard state.buffer.count > 0 else { return nil }
            hasBegun = true
            state.isSkipping = !state.buffer.dropRestOfLine()
            return state.isSkipping ? nil : ()
        }
    }

    /// Waits for `count` bytes and returns them. Memory is claimed as they come, not for the count.
    ///
    /// - Throws: ``ReadError`` if the input ends first. What did come is then still unread.
    public func exactly(_ count: Int) throws -> Data {
        guard count >= 0 else { throw CoError.misuse.because("cannot read \(count) bytes") }
        return try waitToTake { (state: inout State) throws -> Data? in
            if state.buffer.count >= count { return state.buffer.take(upTo: count) }
            guard state.buffer.hasEnded else { return nil }
            throw ReadError(
                kind: .endedEarly, description: "the input ended after \(state.buffer.count) of \(count) bytes")
        } ?? Data()
    }

    /// Waits for bytes and returns as many as have come, up to the limit, or nil at the end.
    public func read(upTo limit: Int = 65_536) throws -> Data? {
        guard limit > 0 else { throw CoError.misuse.because("cannot read up to \(limit) bytes") }
        return try waitToTake { $0.buffer.count > 0 ? $0.buffer.take(upTo: limit) : nil }
    }

    /// Waits for the end of the input, and returns all that has not been read.
    ///
    /// - Throws: ``ReadError`` as soon as that is more than `limit` bytes. They are then still unread.
    public func readToEnd(limit: Int = 256 << 20) throws -> Data {
        guard limit >= 0 else { throw CoError.misuse.because("the input cannot be limited to \(limit) bytes") }
        return try waitToTake { (state: inout State) throws -> Data? in
            guard state.buffer.count <= limit else {
                throw ReadError(kind: .tooLarge, description: "the input is larger than \(limit) bytes")
            }
            return state.buffer.hasEnded ? state.buffer.take(upTo: limit) : nil
        } ?? Data()
    }

    /// Fills as much of `room` as the bytes that have come allow, and returns how much, or 0 at the end.
    package func read(into room: UnsafeMutableRawBufferPointer) throws -> Int {
        try waitToTake { (state: inout State) -> Int? in
            state.buffer.count > 0 || room.isEmpty ? state.buffer.move(to: room) : nil
        } ?? 0
    }

    @inline(__always)
    private func nextLine<Line>(limit: Int, _ convert: (UnsafeRawBufferPointer, Bool) -> Line?) throws -> Line? {
        guard limit >= 0 else { throw CoError.misuse.because("a line cannot be limited to \(limit) bytes") }
        // A line that is held already is taken here, where the compiler can inline all of it.
        try cco_checkpoint().check()
        let held: Line? = try locked {
            $0.isAtStart || $0.isSkipping ? nil : try $0.buffer.takeLine(limit: limit, convert)
        }
        return try held ?? waitForLine(limit: limit, convert)
    }

    @inline(never)
    private func waitForLine<Line>(limit: Int, _ convert: (UnsafeRawBufferPointer, Bool) -> Line?) throws -> Line? {
        try waitToTake { (state: inout State) throws -> Line? in
            let mark: Int = state.isAtStart && state.buffer.held.starts(with: "\u{FEFF}".utf8) ? 3 : 0
            if mark > 0, state.buffer.count == mark, state.buffer.hasEnded { state.buffer.drop(mark) }
            return try state.buffer.takeLine(limit: limit) {
                convert(UnsafeRawBufferPointer(start: $0.baseAddress?.advanced(by: mark), count: $0.count - mark), $1)
            }
        }
    }

    /// Reads until `take` returns a value. Returns nil if it has none at the end of the input.
    @inline(__always)
    private func waitToTake<Value>(_ take: (inout State) throws -> Value?) throws -> Value? {
        try cco_checkpoint().check()
        if let value: Value = try attempt(take) { return value }
        return try readAndTake(take)
    }

    @inline(never)
    private func readAndTake<Value>(_ take: (inout State) throws -> Value?) throws -> Value? {
        try turn.withPermit {
            while true {
                if let value: Value = try attempt(take) { return value }
                let room: UnsafeMutableRawBufferPointer? = locked { $0.buffer.hasEnded ? nil : $0.buffer.makeRoom() }
                guard let room else { return nil }
                // Others may take what is held meanwhile, which leaves the room alone.
                let count: Int = try source(room)
                locked { $0.buffer.didRead(count) }
            }
        }
    }

    @inline(__always)
    private func attempt<Value>(_ take: (inout State) throws -> Value?) throws -> Value? {
        try locked { (state: inout State) throws -> Value? in
            if _slowPath(state.isSkipping) {
                guard state.buffer.dropRestOfLine() else { return nil }
                state.isSkipping = false
            }
            let before: Int = state.buffer.count
            let value: Value? = try take(&state)
            if state.buffer.count < before { state.isAtStart = false }
            return value
        }
    }

    @inline(__always)
    private func locked<Value>(_ body: (inout State) throws -> Value) rethrows -> Value {
        try lock.withLock { try body(&state.pointee) }
    }
}
