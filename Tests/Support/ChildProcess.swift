import Foundation

/// A running program whose output is captured. It is killed if it is still running when this object is released.
package final class ChildProcess: Sendable {
    /// How a program ended, and what it wrote.
    package struct Outcome: Sendable {
        /// The exit status, or 128 plus the number of the fatal signal, as in a shell.
        package let status: Int32
        package let stdout: String
        package let stderr: String
    }

    private let process: Process = Process()
    // Files, since a child that fills a pipe stalls until somebody reads it.
    private let folder: TemporaryFolder
    private let exited: DispatchGroup = DispatchGroup()

    /// Starts `executable`. `environment` adds to this process's own, and `input` is all of standard input.
    package init(
        _ executable: URL, _ arguments: [String] = [], environment: [String: String] = [:],
        directory: URL? = nil, input: Data = Data()
    ) throws {
        folder = try TemporaryFolder()
        process.executableURL = executable
        process.arguments = arguments
        process.environment = ProcessInfo.processInfo.environment.merging(environment) { $1 }
        if let directory: URL = directory { process.currentDirectoryURL = directory }
        let streams: [FileHandle] = [
            try FileHandle(forReadingFrom: folder.write(input, to: "stdin")),
            try FileHandle(forWritingTo: folder.write("", to: "stdout")),
            try FileHandle(forWritingTo: folder.write("", to: "stderr")),
        ]
        defer { for stream: FileHandle in streams { try? stream.close() } }
        (process.standardInput, process.standardOutput, process.standardError) = (streams[0], streams[1], streams[2])
        process.terminationHandler = { [exited] _ in exited.leave() }
        exited.enter()
        do {
            try withSignalsUnblocked(process.run)
        } catch {
            exited.leave()
            throw error
        }
    }

    deinit {
        send(SIGKILL)
    }

    package var identifier: pid_t { process.processIdentifier }

    /// What the program has written so far.
    package var stdout: String { captured("stdout") }
    package var stderr: String { captured("stderr") }

    /// Does nothing once the program has ended.
    package func send(_ signal: Int32) {
        if process.isRunning { kill(identifier, signal) }
    }

    /// Waits for the program to end. After `limit`, kills it and throws `WatchdogExpired`.
    package func wait(limit: Duration = watchdogLimit) async throws -> Outcome {
        do {
            try await withWatchdog(limit) { [exited] in exited.wait() }
        } catch is WatchdogExpired {
            send(SIGKILL)
            let command: [String] = [process.executableURL?.path ?? ""] + (process.arguments ?? [])
            throw WatchdogExpired(description: "\(command) was killed after \(limit). It wrote:\n\(stdout)\(stderr)")
        }
        let signalOffset: Int32 = process.terminationReason == .uncaughtSignal ? 128 : 0
        return Outcome(status: process.terminationStatus + signalOffset, stdout: stdout, stderr: stderr)
    }

    private func captured(_ name: String) -> String {
        String(decoding: FileManager.default.contents(atPath: folder.file(name).path) ?? Data(), as: UTF8.self)
    }
}

/// Runs a program to its end. See `ChildProcess`.
package func runProcess(
    _ executable: URL, _ arguments: [String] = [], environment: [String: String] = [:],
    directory: URL? = nil, input: Data = Data(), limit: Duration = watchdogLimit
) async throws -> ChildProcess.Outcome {
    try await ChildProcess(executable, arguments, environment: environment, directory: directory, input: input)
        .wait(limit: limit)
}

/// Dispatch's threads block most signals, and a child would inherit that mask.
private func withSignalsUnblocked(_ body: () throws -> Void) rethrows {
    var none: sigset_t = sigset_t()
    var previous: sigset_t = sigset_t()
    sigemptyset(&none)
    pthread_sigmask(SIG_SETMASK, &none, &previous)
    defer { pthread_sigmask(SIG_SETMASK, &previous, nil) }
    try body()
}
