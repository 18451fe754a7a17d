import CCoCore
import Glibc

private struct Handler {
    let call: @Sendable (any Error, Coroutine?) -> Void
    var isDefault: Bool = false
}

private let handler: Guarded<Handler> = Guarded(Handler(call: printOneLine, isDefault: true))

@Sendable private func printOneLine(_ error: any Error, _ coroutine: Coroutine?) {
    let text: String = "CoKit: unhandled error\(coroutine.map { " in \($0)" } ?? ""): \(error)"
    let line: String = String(text.map { $0.isNewline ? " " : $0 }) + "\n"
    _ = write(STDERR_FILENO, line, line.utf8.count)
}

extension Coroutine {
    /// Receives each error that has nobody to be thrown to, with the coroutine that it came from if that is known.
    ///
    /// Any code may set it. It is called on any thread, as if outside a coroutine, and by default prints one line on
    /// stderr. It does not hear of cancellation in code that is itself cancelled, or of a cancelled promise.
    public static var onUnhandledError: @Sendable (any Error, Coroutine?) -> Void {
        get { handler.withLock { $0 }.call }
        set {
            _ = handler.withLock { current in
                defer { current = Handler(call: newValue) }
                return current
            }
        }
    }

    package static func report(_ error: any Error, from coroutine: Coroutine? = .current) {
        if let run: any ExplorationHost = Exploration.host { return run.fail(error) }
        outsideCoroutine { onUnhandledError(error, coroutine) }
    }

    /// A `for` loop cannot throw, so the error that ends one is noted for the deadline around it, or reported.
    @usableFromInline
    static func endLoop(with error: any Error) {
        if error is CancellationError && cco_is_cancelled() {
            cco_note_cut_short()
        } else {
            stopIfLoopCannotWait(error)
            report(error)
        }
    }

    /// A loop that merely cannot wait has not ended, and what follows it would take a part for the whole. Outside async
    /// code, a program with a handler of its own is told through that.
    private static func stopIfLoopCannotWait(_ error: any Error) {
        let refusal: cco_status = cco_check_may_wait()
        guard !refusal.succeeded, error as? CoError == refusal.error as? CoError else { return }
        guard cco_thread_is_in_task() && cco_coroutine_current() == nil || handler.withLock({ $0.isDefault }) else {
            return
        }
        fatalError(
            "A loop over a channel or a generator has to wait, and cannot (\(error)). In async code, loop over its "
                + "`values`, or use co_enter; to take only what a channel holds, call tryReceive()")
    }
}
