import CoCore
import Foundation

/// A child process, with pipes to its standard input, output and error. Waiting for any of them holds no thread.
///
/// The child inherits no other descriptor, and no blocked or ignored signal. It lives as long as this object or either
/// of its readers. When the last of the three is released, the child and all that is still descended from it get
/// `SIGTERM` and, two seconds later, `SIGKILL`. A program that exits meanwhile waits for that. The child never stays
/// behind as a zombie.
public final class CoProcess: Sendable {
    /// Some of the three standard descriptors.
    public struct Streams: OptionSet, Sendable {
        /// A bit for each, by its number.
        public let rawValue: Int

        /// Creates a set from its bits.
        public init(rawValue: Int) {
            self.rawValue = rawValue
        }

        /// Standard input.
        public static let input: Streams = Streams(rawValue: 1)
        /// Standard output.
        public static let output: Streams = Streams(rawValue: 2)
        /// Standard error.
        public static let errors: Streams = Streams(rawValue: 4)
        /// All three.
        public static let all: Streams = [.input, .output, .errors]
    }

    /// What it writes to its standard output. A child waits once 64 KiB are unread.
    public let output: CoReader
    /// What it writes to its standard error, which is kept for you whether or not you read it.
    ///
    /// Once 16 MiB are unread and nothing has been read for a second, the oldest lines make room for the newest.
    public let errors: CoReader

    /// How many bytes of ``errors`` have been dropped unread.
    public var droppedErrorBytes: Int { keptErrors?.droppedBytes ?? 0 }

    /// Its process ID, which may be another process's once it has ended.
    public var identifier: Int32 { child.identifier }

    private let child: Child
    private let input: ChildPipe?
    private let keptErrors: KeptErrors?

    /// Starts a program. Any code may call it.
    ///
    /// - Parameters:
    ///   - command: The program and its arguments, which no shell reads. A program with no slash in its name is looked
    ///     for on the `PATH` of `environment`, and then on this process's.
    ///   - environment: All of the child's variables. By default, this process's.
    ///   - directory: Its working directory, from which a relative program is found. By default, this process's.
    ///   - inheriting: The descriptors that it shares with this process, instead of having a pipe. Their readers are
    ///     empty. What this process has buffered for its own output is flushed first, which may wait.
    /// - Throws: ``SystemCallError``, which names the program, if it cannot be started.
    public init(
        _ command: [String], environment: [String: String]? = nil, directory: URL? = nil, inheriting: Streams = []
    ) throws {
        let (child, pipes): (Child, [ChildPipe?]) = try Command(
            command, environment: environment, directory: directory, inheriting: inheriting
        ).start()
        let lease: ChildLease = ChildLease(child, outputs: [pipes[1], pipes[2]].compactMap { $0 })
        let outputLease: OutputLease = OutputLease(pipes[1], of: lease)
        let keptErrors: KeptErrors? = pipes[2].map(KeptErrors.init)
        (self.child, input, self.keptErrors) = (child, pipes[0], keptErrors)
        output = CoReader(source: outputLease.read)
        errors = CoReader { (room: UnsafeMutableRawBufferPointer) in
            try withExtendedLifetime(lease) { try keptErrors?.read(into: room) ?? 0 }
        }
        _ = NetworkThread.run(name: "child process") { _ = try? child.wait() }
        if let keptErrors { _ = NetworkThread.run(name: "child's errors") { try? keptErrors.gather() } }
    }

    /// Writes all of `data` to its standard input, waiting whenever the child is behind. It never raises `SIGPIPE`.
    ///
    /// Call it in a coroutine. A call that is cancelled while it waits may have written the first part.
    ///
    /// - Throws: ``SystemCallError`` with `EPIPE` if the child no longer reads, and `CoError.closed` after
    ///   ``closeInput()`` or if the child inherits its input.
    public func write(_ data: Data) throws {
        guard let input else { throw CoError.closed.because("\(child.name) inherits its standard input") }
        try withExtendedLifetime(self) { try input.write(data) }
    }

    /// Writes all of `text` as UTF-8, with the same rules as for data.
    public func write(_ text: String) throws {
        try write(Data(text.utf8))
    }

    /// Ends its standard input. Any thread may call it, and it never waits.
    public func closeInput() {
        input?.close()
    }

    /// Sends it a signal, unless it has ended. Any thread may call it, and it never waits.
    public func send(signal: Int32) throws {
        try child.send(signal)
    }

    /// Waits until it has ended, and returns its exit status, or 128 plus the number of the signal that ended it.
    ///
    /// Any number of coroutines may wait, any number of times. Cancelling ends the wait and leaves the child running.
    public func wait() throws -> Int32 {
        try withExtendedLifetime(self) { try child.wait() }
    }

    /// Runs a program to its end, feeding it `input` while gathering all that it writes. Call it in a coroutine.
    ///
    /// Any status is a result, and the program need not read its input. Cancelling sends `SIGTERM` to it and to all
    /// that is still descended from it and, two seconds later, `SIGKILL`; the call throws once they have ended. The
    /// other parameters are those of ``init(_:environment:directory:inheriting:)``.
    public static func run(
        _ command: [String], input: Data = Data(), environment: [String: String]? = nil, directory: URL? = nil,
        inheriting: Streams = []
    ) throws -> (status: Int32, output: Data, errors: Data) {
        try co_checkCancellation()
        guard Coroutine.current != nil else { throw CoError.outsideCoroutine }
        guard input.isEmpty || !inheriting.contains(.input) else {
            throw CoError.misuse.because("a child cannot both be given input and inherit its standard input")
        }
        let hold: SimulationHold? = SimulationHold(escape: "a real process was run")
        let (child, pipes): (Child, [ChildPipe?]) = try Command(
            command, environment: environment, directory: directory, inheriting: inheriting
        ).start()
        defer { withExtendedLifetime((hold, pipes)) {} }
        do {
            let errors: Guarded<Data> = Guarded(Data())
            let output: Data = try co_group { (group: CoGroup) in
                if input.isEmpty { pipes[0]?.close() } else { try group.launch { try pipes[0]?.offer(input) } }
                try group.launch {
                    let text: Data = try pipes[2]?.readToEnd() ?? Data()
                    errors.withLock { $0 = text }
                }
                return try pipes[1]?.readToEnd() ?? Data()
            }
            return (try child.wait(), output, errors.withLock { $0 })
        } catch {
            let ending: Promise<Void> = Termination.begin(child)
            pipes[0]?.close()
            for pipe: ChildPipe? in pipes.dropFirst() { pipe?.discardTheRest() }
            co_shield {
                try? ending.await()
                _ = try? child.wait()
            }
            for pipe: ChildPipe? in pipes { pipe?.close() }
            throw error
        }
    }
}
