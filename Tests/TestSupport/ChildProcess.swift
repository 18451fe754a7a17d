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

    // Not `Foundation.Process`, which leaks, and so would fail every run under the leak sanitizer.
    private let identifier: pid_t
    private let command: [String]
    // Files, since a child that fills a pipe stalls until somebody reads it.
    private let folder: TemporaryFolder

    /// Starts `executable`. `environment` adds to this process's own, and `input` is all of standard input.
    package init(
        _ executable: URL, _ arguments: [String] = [], environment: [String: String] = [:],
        directory: URL? = nil, input: Data = Data()
    ) throws {
        let folder: TemporaryFolder = try TemporaryFolder()
        self.folder = folder
        command = [executable.path] + arguments
        identifier = try spawn(
            (directory.map { ["/usr/bin/env", "--chdir", $0.path] } ?? []) + command,
            environment: ProcessInfo.processInfo.environment.merging(environment) { $1 },
            streams: [
                folder.write(input, to: "stdin"), folder.write("", to: "stdout"), folder.write("", to: "stderr"),
            ])
    }

    /// Only here is the child reaped, so until then its number cannot become another's.
    deinit {
        send(SIGKILL)
        while waitpid(identifier, nil, 0) < 0 && errno == EINTR {}
    }

    /// What the program has written so far.
    package var stdout: String { captured("stdout") }
    package var stderr: String { captured("stderr") }

    /// Does nothing once the program has ended.
    package func send(_ signal: Int32) {
        kill(identifier, signal)
    }

    /// Waits for the program to end. After `limit`, kills it and throws `WatchdogExpired`.
    package func wait(limit: Duration = watchdogLimit) async throws -> Outcome {
        do {
            let status: Int32 = try await withWatchdog(limit) { [identifier] in exitStatus(of: identifier) }
            return Outcome(status: status, stdout: stdout, stderr: stderr)
        } catch is WatchdogExpired {
            send(SIGKILL)
            throw WatchdogExpired(description: "\(command) was killed after \(limit). It wrote:\n\(stdout)\(stderr)")
        }
    }

    private func captured(_ name: String) -> String {
        // `Data(contentsOf:)` leaks when the file is empty.
        String(decoding: (try? FileHandle(forReadingFrom: folder.file(name)).readToEnd()) ?? Data(), as: UTF8.self)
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

private func spawn(_ command: [String], environment: [String: String], streams: [URL]) throws -> pid_t {
    var actions: posix_spawn_file_actions_t = posix_spawn_file_actions_t()
    var attributes: posix_spawnattr_t = posix_spawnattr_t()
    posix_spawn_file_actions_init(&actions)
    posix_spawnattr_init(&attributes)
    let arguments: [UnsafeMutablePointer<CChar>?] = command.map { strdup($0) } + [nil]
    let variables: [UnsafeMutablePointer<CChar>?] = environment.map { strdup("\($0)=\($1)") } + [nil]
    defer {
        for text: UnsafeMutablePointer<CChar>? in arguments + variables { free(text) }
        posix_spawnattr_destroy(&attributes)
        posix_spawn_file_actions_destroy(&actions)
    }
    for (number, file): (Int, URL) in streams.enumerated() {
        posix_spawn_file_actions_addopen(&actions, Int32(number), file.path, number == 0 ? O_RDONLY : O_WRONLY, 0)
    }
    // Dispatch's threads block most signals, and a child would inherit that mask.
    var none: sigset_t = sigset_t()
    sigemptyset(&none)
    posix_spawnattr_setsigmask(&attributes, &none)
    posix_spawnattr_setflags(&attributes, Int16(POSIX_SPAWN_SETSIGMASK))
    var identifier: pid_t = 0
    let failure: Int32 = posix_spawn(&identifier, command[0], &actions, &attributes, arguments, variables)
    guard failure == 0 else { throw POSIXError(POSIXErrorCode(rawValue: failure) ?? .EINVAL) }
    return identifier
}

/// Waits for the child to end, and leaves it to be reaped.
private func exitStatus(of child: pid_t) -> Int32 {
    var info: siginfo_t = siginfo_t()
    while waitid(P_PID, id_t(child), &info, WEXITED | WNOWAIT) < 0 && errno == EINTR {}
    return info._sifields._sigchld.si_status + (info.si_code == CLD_EXITED ? 0 : 128)
}
