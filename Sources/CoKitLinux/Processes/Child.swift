import CLinuxProcesses
import CoCore
import Glibc

/// A running child process. A coroutine on the network thread collects its status, whether or not anyone waits for it.
struct Child: Sendable {
    /// Between SIGTERM and SIGKILL. Long enough to remove a temporary file; a cancelled `run` can be this late.
    static let gracePeriod: Duration = .seconds(2)

    let identifier: pid_t
    private let name: String
    /// A pidfd, which is closed once the status has been collected.
    private let handle: PolledDescriptor
    /// A `Result` inside, so that a failure which nobody waits for is not reported as unhandled.
    private let ending: Promise<Result<Int32, any Error>>

    init(_ identifier: pid_t, name: String) throws {
        let descriptor: Int32 = cokit_pidfd_open(identifier)
        guard descriptor >= 0 else {
            // If it is gone already, its number may be another process's.
            if -descriptor != ESRCH {
                kill(identifier, SIGKILL)
                while waitpid(identifier, nil, 0) < 0 && errno == EINTR {}
            }
            throw SystemCallError("watch \(name)", code: -descriptor)
        }
        let handle: PolledDescriptor = PolledDescriptor(owning: descriptor)
        (self.identifier, self.name, self.handle) = (identifier, name, handle)
        ending = NetworkThread.run(name: "child process") {
            defer { handle.close() }
            return Result { try handle.perform(.read) { _ in try Self.collect(identifier, name: name) } }
        }
    }

    func wait() throws -> Int32 {
        try co_checkCancellation()
        let hold: SimulationHold? = SimulationHold(escape: "a real process was waited for")
        try withExtendedLifetime(hold) { try ending.state.waitAsBystander() }
        return try ending.state.outcome.get().get()
    }

    /// Does nothing once it has ended.
    func send(_ signal: Int32) throws {
        let code: Int32 = (try? handle.withDescriptor { cokit_pidfd_signal($0, signal) }) ?? 0
        guard code == 0 || code == ESRCH else { throw SystemCallError("send signal \(signal) to \(name)", code: code) }
    }

    /// Asks it to end, and makes it after the grace period. It never waits.
    func terminate() {
        guard ending.isPending else { return }
        try? send(SIGTERM)
        _ = NetworkThread.run(name: "grace period") {
            try? co_timeout(Self.gracePeriod) { try ending.state.waitAsBystander() }
            try? send(SIGKILL)
        }
    }

    /// The status as a shell gives it, or nil while the child runs.
    private static func collect(_ identifier: pid_t, name: String) throws -> Int32? {
        var status: Int32 = 0
        let found: pid_t = waitpid(identifier, &status, WNOHANG)
        guard found >= 0 else {
            throw SystemCallError(
                "wait for \(name)", code: errno, reason: "SIGCHLD is ignored, or other code has taken its status")
        }
        let signal: Int32 = status & 0x7F
        return found == 0 ? nil : signal == 0 ? status >> 8 & 0xFF : 128 + signal
    }
}
