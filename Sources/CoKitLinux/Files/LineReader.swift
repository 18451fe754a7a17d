import Foundation

/// Reads a text file's lines. It holds one piece of the file and one unfinished line.
///
/// Only the reading may block. The consumer makes the strings, a few at a time, so that they are still in the cache
/// when it uses them, and are freed by the thread that made them.
final class LineReader {
    /// With fewer, asking for a batch costs more than its lines; with more, the strings leave the cache.
    private static let batchSize: Int = 128

    private let location: any FileLocation
    private let maximumLength: Int
    private let step: BlockingStep<Void> = BlockingStep()
    /// Set from the start of a read until its wait has succeeded. Meanwhile only the read uses the rest.
    private var isReading: Bool = false

    private var file: FileReader?
    private var encoding: String.Encoding
    private var hasSeenStart: Bool = false
    /// Nil for UTF-8.
    private var transcoder: Transcoder?
    private var unconverted: ReadBuffer = ReadBuffer(returnEndsLine: true)
    @exclusivity(unchecked) private var text: ReadBuffer = ReadBuffer(returnEndsLine: true)
    private var lineNumber: Int = 1

    init(_ location: some FileLocation, encoding: String.Encoding, maximumLength: Int) {
        (self.location, self.encoding, self.maximumLength) = (location, encoding, maximumLength)
    }

    /// The next lines, or nil at the end. A call that is cancelled leaves this as the next call needs it.
    func nextBatch() throws -> [String]? {
        while true {
            if !isReading {
                let lines: [String] = try takeLines()
                if !lines.isEmpty { return lines }
                if text.hasEnded { return nil }
            }
            isReading = true
            try step.run(readMore)
            isReading = false
        }
    }

    /// A bad line stays where it is, and is thrown once the lines before it have been returned.
    private func takeLines() throws -> [String] {
        var lines: [String] = []
        lines.reserveCapacity(Self.batchSize)
        defer { lineNumber += lines.count }
        // The limit counts the file's own bytes, of which one may have become three.
        let (limit, isConverted): (Int, Bool) = (maximumLength, transcoder != nil)
        let limitInUTF8: Int = isConverted ? 3 * min(max(limit, -1), .max / 3) : limit
        do {
            while lines.count < Self.batchSize,
                let line: String = try text.takeLine(
                    limit: limitInUTF8,
                    {
                        (bytes: UnsafeRawBufferPointer, isKnownASCII: Bool) throws(ReadError) -> String? in
                        let line: String? = String(validatingUTF8Bytes: bytes, isKnownASCII: isKnownASCII)
                        if isConverted && bytes.count > limit / 4, line?.data(using: encoding)?.count ?? 0 > limit {
                            throw ReadBuffer.tooLong(limit)
                        }
                        return line
                    })
            {
                lines.append(line)
            }
        } catch {
            guard lines.isEmpty else { return lines }
            throw error.kind == .lineTooLong
                ? failure(.fileReadTooLarge, "Line \(lineNumber) is longer than \(maximumLength) bytes")
                : failure(.fileReadInapplicableStringEncoding, "Line \(lineNumber) is not valid \(encoding)")
        }
        return lines
    }

    /// May block. A file's last piece is followed by another read at once, which saves a small file half of its steps.
    private func readMore() throws {
        let file: FileReader = try self.file ?? FileReader(location)
        self.file = file
        try readPiece(of: file)
        if !text.hasEnded && text.count < ReadBuffer.usualCapacity / 2 && file.length != nil { try readPiece(of: file) }
    }

    private func readPiece(of file: FileReader) throws {
        if hasSeenStart && transcoder == nil { return text.didRead(try file.read(into: text.makeRoom())) }
        unconverted.didRead(try file.read(into: unconverted.makeRoom()))
        if !hasSeenStart {
            if !unconverted.hasEnded && String.Encoding.mayBecomeByteOrderMark(unconverted.held) { return }
            try chooseEncoding()
        }
        transcoder?.convert(&unconverted, into: &text)
    }

    private func chooseEncoding() throws {
        let markLength: Int
        (encoding, markLength) = encoding.resolved(byStartOf: unconverted.held)
        unconverted.drop(markLength)
        hasSeenStart = true
        if encoding == .utf8 { return swap(&unconverted, &text) }
        transcoder = Transcoder(from: encoding)
        guard transcoder != nil else {
            throw failure(.fileReadUnknownStringEncoding, "Lines cannot be read as \(encoding)")
        }
    }

    private func failure(_ code: CocoaError.Code, _ reason: String) -> CocoaError {
        CocoaError(code, reason: reason, path: file?.path)
    }
}
