import CMalloc
import CoKitLinux
import Glibc

/// The `feedfetcher` program.
package enum FeedFetcher {
    /// Runs a command line on the calling thread, and returns the exit status.
    package static func run(_ words: [String]) -> Int32 {
        // A file that may not grow is then an error that a write returns.
        signal(SIGXFSZ, SIG_IGN)
        // Documents come and go by the thousand. Without slack, the heap would grow and shrink for each of them.
        mallopt(M_TOP_PAD, 4 << 20)
        return (try? co_run(on: CoPool.shared) { status(of: words) }) ?? 1
    }

    private static func status(of words: [String]) -> Int32 {
        do {
            let arguments: Arguments = try Arguments(words)
            if let command: Command = arguments.command, !arguments.has(.help) {
                return try run(command, with: arguments)
            }
            try Console.print(Help.text(for: arguments.command))
            return 0
        } catch is Console.ReaderLeft {
            return 0
        } catch let error as UsageError {
            Console.report(error.message)
            Console.note("Try 'feedfetcher \(error.command.map { $0 + " " } ?? "")--help'.")
            return 2
        } catch {
            Console.report(Failure.reason(for: error))
            return 1
        }
    }

    /// Ctrl-C cancels the command, and with it every download under it. A second one ends the process at once.
    private static func run(_ command: Command, with arguments: Arguments) throws -> Int32 {
        let work: Promise<Bool> = co_async { try command.run(arguments) }
        // The other commands may be reading a pipe or deep in SQLite, where only the signal's own action is prompt.
        guard command.downloads else { return try co_await(work) ? 0 : 1 }
        let signals: Chan<Int32> = try co_signals(SIGINT, SIGTERM)
        defer { signals.close() }
        return try co_select(
            work.onResult { (succeeded: Result<Bool, any Error>) in try succeeded.get() ? 0 : 1 },
            signals.onReceive { (signal: Int32?) in
                work.cancel()
                return 128 + (signal ?? SIGINT)
            })
    }
}
