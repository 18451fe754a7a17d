import CoKitLinux
import Glibc

/// Data goes to stdout and the rest to stderr. Call it in a coroutine, whose cancellation ends a wait for a full pipe.
enum Console {
    /// Whoever read stdout has had enough, as `head` does. That is no failure.
    struct ReaderLeft: Error {}

    /// How long a command that was interrupted waits to have its last words read.
    private static let patience: Duration = .milliseconds(250)
    private static let turn: CoMutex = CoMutex()

    /// Writes lines of text without what a terminal would obey, and throws if they could not be written.
    static func print(_ lines: [String]) throws { try print(escaped: lines.map(\.printable)) }

    /// The same for JSON and XML, which spell such characters harmlessly and so lose none.
    static func print(escaped lines: [String]) throws {
        guard !lines.isEmpty else { return }
        do {
            try CoWriter.standardOutput.write(lines.joined(separator: "\n") + "\n")
            try CoWriter.standardOutput.flush()
        } catch let error as SystemCallError {
            throw error.code == EPIPE ? ReaderLeft() : Failure("cannot write the output: \(error)")
        }
    }

    static func report(_ problem: String) { draw { line(reporting: problem) } }

    static func note(_ message: String) { draw { line(message) } }

    static func line(reporting problem: String) -> String { line("feedfetcher: " + problem) }

    static func line(_ message: String) -> String { (message.singleLine?.printable ?? "") + "\n" }

    /// Writes to stderr as it is, in the order in which the texts were made. A failure there has nowhere to be told,
    /// and is no reason to stop.
    static func draw(_ text: () -> String) {
        func send() throws {
            try turn.withLock {
                try CoWriter.standardError.write(text())
                try CoWriter.standardError.flush()
            }
        }
        if co_isCancelled() { co_shield { try? co_timeout(patience, send) } } else { try? send() }
    }

    /// The width of stderr, or nil if it is not a terminal.
    static var terminalWidth: Int? {
        guard isatty(STDERR_FILENO) == 1 else { return nil }
        var size: winsize = winsize()
        return ioctl(STDERR_FILENO, UInt(TIOCGWINSZ), &size) == 0 && size.ws_col > 0 ? Int(size.ws_col) : 80
    }

    /// "1 feed", "2 feeds".
    static func count(_ number: Int, _ noun: String) -> String { "\(number) \(noun)\(number == 1 ? "" : "s")" }
}
