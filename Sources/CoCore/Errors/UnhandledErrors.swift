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
    /// stderr. For a loop outside any coroutine whose source fails, the default also stops the program. It does not
    /// hear of cancellation in code that is itself cancelled, or of a cancelled promise.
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

    /// For an error that another has overtaken. A cancellation then adds nothing: it reaches the parts of a tree one by
    /// one, so code that is about to be cancelled may already have seen another part fail with it.
    static func reportOvertaken(_ error: any Error) {
        if !(error is CancellationError) { report(error) }
    }

    /// For the error that has ended a loop outside any coroutine, where no later call could throw it.
    static func reportUncaught(_ error: any Error) {
        guard Exploration.host == nil, handler.withLock({ $0.isDefault }) else { return report(error) }
        let remedy: String =
            CoError.outsideCoroutine ~= error
            ? "to take only what a channel holds, call tryReceive()" : "to catch it, use `try forEach { }` or co_run"
        fatalError("A loop over a channel or a generator was cut short by an error (\(error)); \(remedy)")
    }
}
