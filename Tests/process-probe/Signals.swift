import CoKitLinux
import Glibc

/// Started with SIGUSR2 blocked, it says what becomes of that signal with a channel open, closed, and open again.
func probeBlockedSignal() throws {
    let signals = try co_signals(SIGUSR2)
    kill(getpid(), SIGUSR2)
    if try signals.receive() == SIGUSR2 { print("caught") }
    signals.close()

    kill(getpid(), SIGUSR2)
    try co_delay(.milliseconds(20))
    var pending = sigset_t()
    if sigpending(&pending) == 0 && sigismember(&pending, SIGUSR2) == 1 { print("pending") }

    if try co_signals(SIGUSR2).receive() == SIGUSR2 { print("caught") }
}
