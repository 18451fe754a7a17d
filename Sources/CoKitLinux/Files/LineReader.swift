import Foundation

/// Splits a file into lines. It holds one piece of the file and one unfinished line.
final class LineReader: BatchSource {
    private let file: FileReader
    private let maximumLength: Int
    private var layout: TextLayout
    private var hasSeenStart: Bool = false
    /// The unfinished line, then the bytes not yet scanned.
    private var buffer: [UInt8] = []
    private var scanned: Int = 0
    /// A line feed that comes next, perhaps in the next piece, belongs to the line just ended.
    private var followsCarriageReturn: Bool = false
    private var lineNumber: Int = 1

    init(_ location: some FileLocation, encoding: String.Encoding, maximumLength: Int) throws {
        file = try FileReader(location)
        layout = TextLayout(encoding)
        self.maximumLength = maximumLength
    }

    func read(into lines: inout [String]) throws -> Bool {
        let piece: Data? = try file.read()
        buffer += piece ?? Data()
        if !hasSeenStart {
            if piece != nil && TextLayout.mayBecomeByteOrderMark(buffer) { return true }
            buffer.removeFirst(layout.adoptByteOrderMark(in: buffer))
            hasSeenStart = true
        }
        let consumed: Int = try buffer.withUnsafeBytes { try split($0, isLast: piece == nil, into: &lines) }
        buffer.removeFirst(consumed)
        scanned -= consumed
        try checkLength(scanned)
        return piece != nil
    }

    /// Returns where the unfinished line starts.
    private func split(_ bytes: UnsafeRawBufferPointer, isLast: Bool, into lines: inout [String]) throws -> Int {
        var start: Int = 0
        var offset: Int = scanned
        while let found: (offset: Int, isCarriageReturn: Bool) = layout.firstLineEnd(in: bytes, from: offset) {
            let completesPair: Bool = followsCarriageReturn && !found.isCarriageReturn && found.offset == start
            if !completesPair { lines.append(try line(from: bytes[start..<found.offset])) }
            followsCarriageReturn = found.isCarriageReturn
            offset = found.offset + layout.unitWidth
            start = offset
        }
        if isLast && start < bytes.count { lines.append(try line(from: bytes[start...])) }
        scanned = bytes.count - bytes.count % layout.unitWidth
        return start
    }

    private func line(from bytes: Slice<UnsafeRawBufferPointer>) throws -> String {
        try checkLength(bytes.count)
        guard let text: String = layout.decode(UnsafeRawBufferPointer(rebasing: bytes)) else {
            throw CocoaError(
                .fileReadInapplicableStringEncoding, reason: "Line \(lineNumber) is not valid \(layout.encoding)",
                path: file.path)
        }
        lineNumber += 1
        return text
    }

    private func checkLength(_ length: Int) throws {
        guard length > maximumLength else { return }
        throw CocoaError(
            .fileReadTooLarge, reason: "Line \(lineNumber) is longer than \(maximumLength) bytes", path: file.path)
    }
}
