import Foundation

/// Reads a text file's lines. It holds one piece of the file and one unfinished line.
final class LineReader: BatchSource {
    private let file: FileReader
    private let maximumLength: Int
    private var buffer: ReadBuffer
    private var hasSeenStart: Bool = false
    private var lineNumber: Int = 1

    init(_ location: some FileLocation, encoding: String.Encoding, maximumLength: Int) throws {
        file = try FileReader(location)
        buffer = ReadBuffer(layout: TextLayout(encoding))
        self.maximumLength = maximumLength
    }

    func read(into lines: inout [String]) throws -> Bool {
        buffer.didRead(try file.read(into: buffer.makeRoom()))
        var layout: TextLayout = buffer.layout
        if !hasSeenStart {
            if !buffer.hasEnded && TextLayout.mayBecomeByteOrderMark(buffer.held) { return true }
            buffer.drop(layout.adoptByteOrderMark(in: buffer.held))
            buffer.layout = layout
            hasSeenStart = true
        }
        do {
            while let line: String = try buffer.takeLine(limit: maximumLength, layout.decode) {
                lines.append(line)
                lineNumber += 1
            }
        } catch {
            throw error.kind == .lineTooLong
                ? failure(.fileReadTooLarge, "is longer than \(maximumLength) bytes")
                : failure(.fileReadInapplicableStringEncoding, "is not valid \(layout.encoding)")
        }
        return !buffer.hasEnded
    }

    private func failure(_ code: CocoaError.Code, _ fault: String) -> CocoaError {
        CocoaError(code, reason: "Line \(lineNumber) \(fault)", path: file.path)
    }
}
