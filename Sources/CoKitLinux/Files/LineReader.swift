import Foundation

/// What has been read of a text file and not yet taken: one piece of the file and one unfinished line.
///
/// The consumer makes each string as it asks for it, so that the allocator reuses the last one's memory.
final class HeldLines {
    /// Set from the start of a read until its wait has succeeded. Meanwhile only the read uses the rest.
    @exclusivity(unchecked) fileprivate var isReading: Bool = false
    /// In UTF-8.
    @exclusivity(unchecked) fileprivate var text: ReadBuffer = ReadBuffer(returnEndsLine: true)
    /// The file's.
    @exclusivity(unchecked) fileprivate var encoding: String.Encoding
    @exclusivity(unchecked) fileprivate var isConverted: Bool = false
    @exclusivity(unchecked) fileprivate var lineNumber: Int = 1
    fileprivate let maximumLength: Int

    init(encoding: String.Encoding, maximumLength: Int) {
        (self.encoding, self.maximumLength) = (encoding, maximumLength)
    }

    /// Nil unless a whole line is held. A bad line stays where it is.
    @inline(__always)
    func take() throws(ReadError) -> String? {
        guard !isReading else { return nil }
        // The limit counts the file's own bytes, of which one may have become three.
        let limit: Int = maximumLength
        let line: String? = try text.takeLine(limit: isConverted ? 3 * min(max(limit, -1), .max / 3) : limit) {
            (bytes: UnsafeRawBufferPointer, isKnownASCII: Bool) throws(ReadError) -> String? in
            let line: String? = String(validatingUTF8Bytes: bytes, isKnownASCII: isKnownASCII)
            if isConverted && bytes.count > limit / 4, line?.data(using: encoding)?.count ?? 0 > limit {
                throw ReadBuffer.tooLong(limit)
            }
            return line
        }
        if line != nil { lineNumber &+= 1 }
        return line
    }

    /// Frees the buffer, since a generator that has ended keeps this object.
    fileprivate func discard() {
        text = ReadBuffer(returnEndsLine: true)
    }
}

/// Reads a text file's lines. Only the reading may block.
final class LineReader {
    private let location: any FileLocation
    private let lines: HeldLines
    private let step: BlockingStep<Void> = BlockingStep()

    private var file: FileReader?
    private var hasSeenStart: Bool = false
    /// Nil for UTF-8.
    private var transcoder: Transcoder?
    private var unconverted: ReadBuffer = ReadBuffer(returnEndsLine: true)

    init(_ location: some FileLocation, into lines: HeldLines) {
        (self.location, self.lines) = (location, lines)
    }

    /// The next line, or nil at the end. A call that is cancelled leaves this as the next call needs it.
    func next() throws -> String? {
        while true {
            if let line: String = try takeLine() { return line }
            if !lines.isReading && lines.text.hasEnded {
                lines.discard()
                return nil
            }
            lines.isReading = true
            try step.run(readMore)
            lines.isReading = false
        }
    }

    private func takeLine() throws -> String? {
        do {
            return try lines.take()
        } catch {
            lines.discard()
            let line: String = "Line \(lines.lineNumber)"
            throw error.kind == .lineTooLong
                ? failure(.fileReadTooLarge, "\(line) is longer than \(lines.maximumLength) bytes")
                : failure(.fileReadInapplicableStringEncoding, "\(line) is not valid \(lines.encoding)")
        }
    }

    /// May block. A file's last piece is followed by another read at once, which saves a small file half of its steps.
    private func readMore() throws {
        let file: FileReader = try self.file ?? FileReader(location)
        self.file = file
        try readPiece(of: file)
        guard !lines.text.hasEnded && lines.text.count < ReadBuffer.usualCapacity / 2 else { return }
        if file.length != nil { try readPiece(of: file) }
    }

    private func readPiece(of file: FileReader) throws {
        if hasSeenStart && transcoder == nil { return lines.text.didRead(try file.read(into: lines.text.makeRoom())) }
        unconverted.didRead(try file.read(into: unconverted.makeRoom()))
        if !hasSeenStart {
            if !unconverted.hasEnded && String.Encoding.mayBecomeByteOrderMark(unconverted.held) { return }
            try chooseEncoding()
        }
        transcoder?.convert(&unconverted, into: &lines.text)
    }

    private func chooseEncoding() throws {
        let markLength: Int
        (lines.encoding, markLength) = lines.encoding.resolved(byStartOf: unconverted.held)
        unconverted.drop(markLength)
        hasSeenStart = true
        if lines.encoding == .utf8 { return swap(&unconverted, &lines.text) }
        transcoder = Transcoder(from: lines.encoding)
        lines.isConverted = true
        guard transcoder != nil else {
            throw failure(.fileReadUnknownStringEncoding, "Lines cannot be read as \(lines.encoding)")
        }
    }

    private func failure(_ code: CocoaError.Code, _ reason: String) -> CocoaError {
        CocoaError(code, reason: reason, path: file?.path)
    }
}
