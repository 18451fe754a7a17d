import CoCore
import Foundation

/// A child process, with pipes to its standard input, output and error. Waiting for any of them holds no thread.
///
/// The child inherits no other descriptor, and no blocked or ignored signal. Releasing this while the child runs sends
/// it `SIGTERM` and, two seconds later, `SIGKILL`. It never stays behind as a zombie.
public final class CoProcess: Sendable {
    /// What it writes to its standard output. A child waits once 64 KiB are unread.
    public let output: CoReader
    /// What it writes to its standard error. A child waits once 64 KiB are unread.
    public let errors: CoReader

    /// Its process ID, which may be another process's once it has ended.
    public var identifier: Int32 { child.identifier }

    private let name: String
    private let child: Child
    private let input: PolledDescriptor

    /// Starts a program. Any code may call it.
    ///
    /// - Parameters:
    ///   - command: The program and its arguments, which no shell reads. A program with no slash in its name is looked
    ///     for on the `PATH` of `environment`, and then on this process's.
    ///   - environment: All of the child's variables. By default, this process's.
    ///   - directory: Its working directory, from which a relative program is found. By default, this process's.
    /// - Throws: ``SystemCallError``, which names the program, if it cannot be started.
    public init(_ command: [String], environment: [String: String]? = nil, directory: URL? = nil) throws {
        let checked: Command = try Command(command, environment: environment, directory: directory)
        let pipes: [PolledDescriptor]
        (child, pipes) = try checked.start()
        name = checked.name
        input = pipes[0]
        output = Self.reader(of: pipes[1], from: name)
        errors = Self.reader(of: pipes[2], from: name)
    }

    deinit {
        child.terminate()
    }

    /// Writes all of `data` to its standard input, waiting whenever the child is behind. It never raises `SIGPIPE`.
    ///
    /// Call it in a coroutine. A call that is cancelled while it waits may have written the first part.
    ///
    /// - Throws: ``SystemCallError`` with `EPIPE` if the child no longer reads, and `CoError.closed` after
    ///   ``closeInput()``.
    public func write(_ data: Data) throws {
        try data.withUnsafeBytes { (bytes: UnsafeRawBufferPointer) in
            try input.writeAll(bytes) { (pipe: Int32, rest: UnsafeRawBufferPointer) in
                try withoutPipeSignal {
                    try SystemCallError.unlessWaiting(
                        Glibc.write(pipe, rest.baseAddress, rest.count), "write to \(name)")
                }
            }
        }
    }

    /// Ends its standard input. Any thread may call it, and it never waits.
    public func closeInput() {
        input.close()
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
    /// Any status is a result, and the program need not read its input. Cancelling sends it `SIGTERM` and, two seconds
    /// later, `SIGKILL`; the call throws once the child has ended.
    public static func run(
        _ command: [String], input: Data = Data()
    ) throws -> (status: Int32, output: Data, errors: Data) {
        try co_checkCancellation()
        guard Coroutine.current != nil else { throw CoError.outsideCoroutine }
        let hold: SimulationHold? = SimulationHold(escape: "a real process was run")
        defer { withExtendedLifetime(hold) {} }
        let process: CoProcess = try CoProcess(command)
        do {
            let errors: Guarded<Data> = Guarded(Data())
            let output: Data = try co_group { (group: CoGroup) in
                try group.launch { try process.writeAndClose(input) }
                try group.launch {
                    let text: Data = try process.errors.readToEnd(limit: .max)
                    errors.withLock { $0 = text }
                }
                return try process.output.readToEnd(limit: .max)
            }
            return (try process.wait(), output, errors.withLock { $0 })
        } catch {
            process.child.terminate()
            _ = try? co_shield { try process.wait() }
            throw error
        }
    }

    private func writeAndClose(_ data: Data) throws {
        defer { closeInput() }
        do {
            try write(data)
        } catch let error as SystemCallError where error.code == EPIPE {
            // It has read all that it wants, as `head` does.
        }
    }

    private static func reader(of pipe: PolledDescriptor, from name: String) -> CoReader {
        CoReader { (room: UnsafeMutableRawBufferPointer) in
            try pipe.perform(.read) {
                try SystemCallError.unlessWaiting(Glibc.read($0, room.baseAddress, room.count), "read from \(name)")
            }
        }
    }
}
