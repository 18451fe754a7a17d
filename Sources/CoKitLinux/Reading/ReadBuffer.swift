import Foundation

/// Bytes that have been read and not yet taken, and the library's one way of cutting UTF-8 into lines. It does no I/O.
///
///     | taken | start … held … end | room |
///
/// A call that throws, or that returns nil for want of more bytes, has taken nothing.
struct ReadBuffer: ~Copyable {
    /// What a pipe holds, so that one read can empty it.
    static let usualCapacity: Int = 64 << 10
    /// How far ahead a line feed is looked for at a time, in a file where all lines may end in a carriage return.
    private static let window: Int = 512

    /// Whether a carriage return alone ends a line, as in a file. From a pipe or a socket it moves a progress bar.
    private let returnEndsLine: Bool
    /// Whether one has come that does so. Until then a line takes one search, not two.
    private var hasSeenReturn: Bool = false
    private(set) var hasEnded: Bool = false

    private var storage: UnsafeMutableRawBufferPointer = UnsafeMutableRawBufferPointer(start: nil, count: 0)
    private var start: Int = 0
    private var end: Int = 0
    /// How many held bytes are known to have no line end, so that a long line is searched only once.
    private var searched: Int = 0
    /// A line feed that comes next, perhaps in the next read, belongs to the line just ended.
    private var followsCarriageReturn: Bool = false
    /// Whether all held bytes are ASCII, once asked. One look at the whole buffer is far cheaper than one at each line.
    private var isASCII: Bool?

    init(returnEndsLine: Bool) {
        self.returnEndsLine = returnEndsLine
    }

    deinit {
        storage.deallocate()
    }

    var count: Int { end - start }

    var held: UnsafeRawBufferPointer {
        UnsafeRawBufferPointer(start: storage.baseAddress?.advanced(by: start), count: count)
    }

    /// Where to read to next. It stays valid until the next call of this, whatever is taken meanwhile.
    mutating func makeRoom() -> UnsafeMutableRawBufferPointer {
        // Doubling keeps a long line linear, and the memory goes back once the line has been taken.
        let isCramped: Bool = count >= storage.count - storage.count / 4
        if isCramped || (storage.count > Self.usualCapacity && count < storage.count / 8) {
            let fresh: UnsafeMutableRawBufferPointer = .allocate(
                byteCount: max(2 * count, Self.usualCapacity), alignment: 1)
            fresh.copyMemory(from: held)
            storage.deallocate()
            (storage, start, end) = (fresh, 0, count)
        } else if start > 0 && (start >= count || storage.count - end < storage.count / 8) {
            // Only when it is cheap or needed, or a large buffer that is drained slowly would be moved at every read.
            storage.copyMemory(from: held)
            (start, end) = (0, count)
        }
        return UnsafeMutableRawBufferPointer(rebasing: storage[end...])
    }

    /// Records a read into the room. A count of 0 is the end of the input.
    mutating func didRead(_ count: Int) {
        end += count
        if returnEndsLine && !hasSeenReturn {
            hasSeenReturn = find(0x0D, from: self.count - count, to: self.count) != nil
        }
        hasEnded = count == 0
        isASCII = nil
    }

    mutating func drop(_ count: Int) {
        start += count
        searched = 0
    }

    mutating func take(upTo limit: Int) -> Data {
        let bytes: Data = Data(UnsafeRawBufferPointer(rebasing: held.prefix(limit)))
        drop(bytes.count)
        return bytes
    }

    /// Moves as many bytes as fit to `room`, and returns how many.
    mutating func move(to room: UnsafeMutableRawBufferPointer) -> Int {
        let moved: Int = min(room.count, count)
        room.copyMemory(from: UnsafeRawBufferPointer(rebasing: held[..<moved]))
        drop(moved)
        return moved
    }

    /// Drops what is held of the present line, with its end, and returns whether that was all of it.
    mutating func dropRestOfLine() -> Bool {
        let found: Int? = firstLineEnd()
        drop(found.map { $0 + 1 } ?? count)
        return found != nil || hasEnded
    }

    /// Takes the next line, without its end, if all of it is held. `convert` returns nil for bytes that are not text.
    @inline(__always)
    mutating func takeLine<Line>(
        limit: Int, _ convert: (UnsafeRawBufferPointer, _ isKnownASCII: Bool) throws(ReadError) -> Line?
    ) throws(ReadError) -> Line? {
        if followsCarriageReturn && count > 0 {
            followsCarriageReturn = false
            if held[0] == 0x0A { drop(1) }
        }
        let bytes: UnsafeRawBufferPointer = held
        let found: Int? = firstLineEnd()
        if found == nil && !(hasEnded && !bytes.isEmpty) {
            searched = bytes.count
            // The last byte may be the first half of a line end.
            guard searched - (bytes.last == 0x0D ? 1 : 0) <= limit else { throw Self.tooLong(limit) }
            return nil
        }
        let length: Int = found.map { $0 > 0 && bytes[$0 &- 1] == 0x0D ? $0 &- 1 : $0 } ?? bytes.count
        guard length <= limit else { throw Self.tooLong(limit) }
        let content: UnsafeRawBufferPointer = UnsafeRawBufferPointer(start: bytes.baseAddress, count: length)
        guard let line: Line = try convert(content, isASCII ?? checkForASCII()) else {
            throw ReadError(kind: .notText, description: "the line is not valid UTF-8")
        }
        followsCarriageReturn = found.map { bytes[$0] == 0x0D } ?? false
        drop(found.map { $0 &+ 1 } ?? length)
        return line
    }

    /// Where in the held bytes the first line feed is, or an earlier carriage return if that ends a line.
    @inline(__always)
    private func firstLineEnd() -> Int? {
        guard hasSeenReturn else { return find(0x0A, from: searched, to: count) }
        var from: Int = searched
        while from < count {
            let to: Int = min(from &+ Self.window, count)
            let lineFeed: Int? = find(0x0A, from: from, to: to)
            if let found: Int = find(0x0D, from: from, to: lineFeed ?? to) ?? lineFeed { return found }
            from = to
        }
        return nil
    }

    @inline(__always)
    private func find(_ byte: Int32, from: Int, to: Int) -> Int? {
        guard let base: UnsafeMutableRawPointer = storage.baseAddress?.advanced(by: start) else { return nil }
        return memchr(base + from, byte, to &- from).map { $0 - base }
    }

    @inline(never)
    private mutating func checkForASCII() -> Bool {
        let bytes: UnsafeBufferPointer<UInt8> = held.assumingMemoryBound(to: UInt8.self)
        isASCII = (try? UTF8Span(validating: bytes.span).isKnownASCII) ?? false
        return isASCII == true
    }

    static func tooLong(_ limit: Int) -> ReadError {
        ReadError(kind: .lineTooLong, description: "the line is longer than \(limit) bytes")
    }
}
