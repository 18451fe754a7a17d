import CCoCore
import Glibc

private let hasWarned: Guarded<Bool> = Guarded(false)

/// Says, once in a process, that a call is about to block a Task's thread. The compiler catches only direct calls.
/// It is no error, since synchronous tests run in Tasks and one such call does no harm.
func warnIfBlockingTask(in call: @autoclosure () -> String) {
    guard cco_thread_is_in_task(), !hasWarned.withLock({ exchange(&$0, with: true) }) else { return }
    let line: String =
        "CoKit: \(call()) blocks the thread of a Task, and enough such calls starve the pool that runs Tasks; "
        + "from async code use `try await co_enter { … }`\n"
    _ = write(STDERR_FILENO, line, line.utf8.count)
}
