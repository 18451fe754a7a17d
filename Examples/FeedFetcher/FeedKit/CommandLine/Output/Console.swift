import Glibc

/// Data goes to stdout and the rest to stderr.
enum Console {
    /// Whoever read stdout has had enough, as `head` does. That is no failure.
    struct ReaderLeft: Error {}

    /// Writes lines of text without what a terminal would obey, and throws if they could not be written.
    static func print(_ lines: [String]) throws { try print(escaped: lines.map(\.printable)) }

    /// The same for JSON and XML, which spell such characters harmlessly and so lose none.
    static func print(escaped lines: [String]) throws {
        guard !lines.isEmpty, let code: Int32 = write(lines.joined(separator: "\n") + "\n", to: STDOUT_FILENO) else {
            return
        }
        if code == EPIPE { throw ReaderLeft() }
        throw Failure("cannot write the output: \(String(cString: strerror(code)))")
    }

    static func report(_ problem: String) { note("feedfetcher: " + problem) }

    static func note(_ message: String) { draw((message.singleLine?.printable ?? "") + "\n") }

    /// Writes to stderr as it is. A failure there has nowhere to be told, and is no reason to stop.
    static func draw(_ text: String) { _ = write(text, to: STDERR_FILENO) }

    /// The width of stderr, or nil if it is not a terminal.
    static var terminalWidth: Int? {
        guard isatty(STDERR_FILENO) == 1 else { return nil }
        var size: winsize = winsize()
        return ioctl(STDERR_FILENO, UInt(TIOCGWINSZ), &size) == 0 && size.ws_col > 0 ? Int(size.ws_col) : 80
    }

    /// "1 feed", "2 feeds".
    static func count(_ number: Int, _ noun: String) -> String { "\(number) \(noun)\(number == 1 ? "" : "s")" }

    /// Returns the error number of a failure.
    private static func write(_ text: String, to descriptor: Int32) -> Int32? {
        var text: String = text
        return text.withUTF8 { (bytes: UnsafeBufferPointer<UInt8>) -> Int32? in
            var done: Int = 0
            while done < bytes.count {
                let count: Int = Glibc.write(descriptor, bytes.baseAddress?.advanced(by: done), bytes.count - done)
                if count < 0 && errno != EINTR { return errno }
                done += max(count, 0)
            }
            return nil
        }
    }
}
