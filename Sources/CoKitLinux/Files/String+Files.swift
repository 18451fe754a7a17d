import Foundation

extension String {
    /// Reads a text file. With a Unicode encoding, a byte order mark decides which one it is, and is dropped.
    ///
    /// Call it from anywhere. Cancelling drops a read that has not begun, and otherwise stops only the wait.
    public static func co_contents(of url: URL, encoding: Encoding = .utf8) -> Promise<String> {
        url.read { try text(of: $0, at: $1, encoding: encoding) }
    }

    /// Reads a text file by its path, as `co_contents(of:encoding:)` does.
    ///
    /// Call it from anywhere. Cancelling drops a read that has not begun, and otherwise stops only the wait.
    public static func co_contents(ofFile path: String, encoding: Encoding = .utf8) -> Promise<String> {
        path.read { try text(of: $0, at: $1, encoding: encoding) }
    }

    /// A text file's lines, without their ends (LF, CRLF or CR), read as they are asked for.
    ///
    /// Byte order marks count as in `co_contents(of:encoding:)`. A line that is not valid in the encoding, or has more
    /// than `maximumLength` bytes, throws with its number, after the lines before it.
    ///
    /// A coroutine waits for each read; any other consumer does the read on its own thread. Cancelling or releasing
    /// the generator stops the reading and closes the file.
    public static func co_lines(
        of url: URL, encoding: Encoding = .utf8, maximumLength: Int = 16 << 20
    ) -> Generator<String> {
        let lines: HeldLines = HeldLines(encoding: encoding, maximumLength: maximumLength)
        return CoCore.Generator(pulling: LineReader(url, into: lines).next, atHand: { try? lines.take() })
    }

    private static func text(of data: Data, at path: String, encoding: Encoding) throws -> String {
        let (found, markLength): (Encoding, Int) = encoding.resolved(byStartOf: data)
        guard let text: String = data.dropFirst(markLength).withUnsafeBytes({ found.decode($0) }) else {
            throw CocoaError(
                .fileReadInapplicableStringEncoding, reason: "The text is not valid \(found)", path: path)
        }
        return text
    }
}

extension StringProtocol {
    /// Writes the text to a file, as `Data.co_write(to:options:)` does. Text that the encoding cannot hold is rejected.
    ///
    /// Call it from anywhere. Cancelling drops a write that has not begun, and waits for one that has.
    @discardableResult
    public func co_write(to url: URL, atomically: Bool, encoding: String.Encoding) -> Promise<Void> {
        writeText(to: url, atomically: atomically, encoding: encoding)
    }

    /// Writes the text to a path, as `co_write(to:atomically:encoding:)` does.
    ///
    /// Call it from anywhere. Cancelling drops a write that has not begun, and waits for one that has.
    @discardableResult
    public func co_write(toFile path: String, atomically: Bool, encoding: String.Encoding) -> Promise<Void> {
        writeText(to: path, atomically: atomically, encoding: encoding)
    }

    private func writeText(to location: some FileLocation, atomically: Bool, encoding: String.Encoding) -> Promise<Void>
    {
        location.change { (path: String) in
            guard let data: Data = self.data(using: encoding) else {
                throw CocoaError(
                    .fileWriteInapplicableStringEncoding, reason: "The text cannot be written as \(encoding)",
                    path: path)
            }
            try FileWriter.write(data, to: path, options: atomically ? .atomic : [])
        }
    }
}
