import CoCore
import Glibc

/// The one thread that runs HTTP transfers, hands out signals and collects child processes.
/// What only it touches needs no lock.
enum NetworkThread {
    static let pool: CoPool = CoPool(threads: 1)

    /// Runs `body` there, as nobody's child. Cancelling the promise cancels it.
    static func run<Value: Sendable>(name: String, _ body: @escaping @Sendable () throws -> Value) -> Promise<Value> {
        Launch(isDetached: true, timing: .unsimulated).promise(on: pool, name: name) {
            _ = isSafeFromBrokenPipes
            return try body()
        }
    }

    /// Blocks or unblocks a signal for the calling thread.
    @discardableResult
    static func changeSignalMask(_ how: Int32, _ signal: Int32) -> Bool {
        var set: sigset_t = sigset_t()
        sigemptyset(&set)
        sigaddset(&set, signal)
        return pthread_sigmask(how, &set, nil) == 0
    }

    /// A TLS library may write to a closed socket without `MSG_NOSIGNAL`. First read on the network thread.
    private static let isSafeFromBrokenPipes: Bool = changeSignalMask(SIG_BLOCK, SIGPIPE)
}
