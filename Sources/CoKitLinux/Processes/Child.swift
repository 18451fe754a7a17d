import CLinuxProcesses
import CoCore
import Glibc

/// A child process, from its start until its status has been collected. Whoever first finds it ended collects that.
final class Child: Sendable {
    let identifier: pid_t
    let name: String
    /// A pidfd, which is closed once the status has been collected.
    private let handle: PolledDescriptor
    private let ending: Guarded<Result<Int32, SystemCallError>?> = Guarded(nil)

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
        (self.identifier, self.name, handle) = (identifier, name, PolledDescriptor(owning: descriptor))
    }

    var hasEnded: Bool { collect() != nil }

    func wait() throws -> Int32 {
        let hold: SimulationHold? = SimulationHold(escape: "a real process was waited for")
        defer { withExtendedLifetime(hold) {} }
        do {
            return try handle.perform(.read) { _ in collect() }.get()
        } catch CoError.closed {
            guard let outcome: Result<Int32, SystemCallError> = collect() else { throw CoError.closed }
            return try outcome.get()
        }
    }

    /// Does nothing once it has ended.
    func send(_ signal: Int32) throws {
        let code: Int32 = (try? handle.withDescriptor { cokit_pidfd_signal($0, signal) }) ?? 0
        guard code == 0 || code == ESRCH else { throw SystemCallError("send signal \(signal) to \(name)", code: code) }
    }

    /// Nil while the child runs.
    private func collect() -> Result<Int32, SystemCallError>? {
        let outcome: Result<Int32, SystemCallError>? = ending.withLock {
            if $0 == nil { $0 = askSystem() }
            return $0
        }
        if outcome != nil { handle.close() }
        return outcome
    }

    /// The status as a shell gives it. Never inlined, so that `errno` is this thread's.
    @inline(never)
    private func askSystem() -> Result<Int32, SystemCallError>? {
        var status: Int32 = 0
        let found: pid_t = waitpid(identifier, &status, WNOHANG)
        guard found >= 0 else {
            let reason: String = "SIGCHLD is ignored, or other code has taken its status"
            return .failure(SystemCallError("wait for \(name)", code: errno, reason: reason))
        }
        let signal: Int32 = status & 0x7F
        return found == 0 ? nil : .success(signal == 0 ? status >> 8 & 0xFF : 128 + signal)
    }
}
