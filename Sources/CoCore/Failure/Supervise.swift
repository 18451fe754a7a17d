import CCoCore

/// Which children a supervisor starts again when one throws.
public enum CoRestartStrategy: Sendable {
    /// That one alone.
    case oneForOne
    /// All of them.
    case oneForAll
    /// That one, and those after it in the list.
    case restForOne
}

/// Runs each child in a coroutine, starts those that throw again, and suspends the caller until all have returned.
///
/// Children start in order, each running until it first waits. As under `co_run`, a child has ended only when all that
/// it launched has, and its failure cancels those. When one throws, the siblings that `strategy` names are stopped, and
/// all start again, even those that had returned. Children are always stopped one at a time, last first, so one may use
/// those before it to its very end. A child that was stopped has not failed, whatever it throws. `backoff` grows with a
/// child's failures in a row, and starts again once that child has run for the length of `window`.
///
/// More than `restarts` failures in `window` stop the rest and throw the last error, so a supervisor can be another's
/// child. The other errors count as handled, and are not reported. Cancelling the caller stops the children, which are
/// still waited for. A negative `restarts` or `window` throws ``CoError/misuse``.
public func co_supervise(
    _ strategy: CoRestartStrategy, restarts: Int, within window: Duration, backoff: CoBackoff? = nil,
    file: StaticString = #fileID, line: UInt = #line, _ children: [@Sendable () throws -> Void]
) throws {
    try cco_checkpoint().check()
    guard restarts >= 0 else { throw CoError.misuse.because("restarts cannot be negative, but is \(restarts)") }
    guard window >= .zero else { throw CoError.misuse.because("a window cannot be negative, but is \(window)") }
    try backoff?.validate()
    guard children.isEmpty || Coroutine.current != nil else { throw CoError.outsideCoroutine }
    if cco_scheduler_current() == nil && !children.isEmpty {
        // Under `co_enter`. Children start at once, and so in order, only on their supervisor's own scheduler.
        return try co_group { group in
            try group.launch(file: file, line: line) {
                try co_supervise(
                    strategy, restarts: restarts, within: window, backoff: backoff, file: file, line: line, children)
            }
        }
    }
    let supervisor: Supervisor = Supervisor(
        children, strategy: strategy, restarts: restarts, window: window, backoff: backoff,
        launch: Launch(timing: .atOnce, file: file, line: line))
    defer { supervisor.stop(children.indices) }
    try supervisor.run()
}

/// Only the supervising coroutine uses it. Its children speak to it through `news`.
private final class Supervisor {
    private enum News {
        case failed(child: Int, Coroutine, any Error, after: Duration)
        case ended(child: Int, Coroutine)
    }

    private struct Child {
        let body: @Sendable () throws -> Void
        /// Nil while it is not running.
        var coroutine: Coroutine?
        var failuresInARow: Int = 0
        /// Under `oneForOne`, how long it must wait once its failed run has ended.
        var restartDelay: Duration?
    }

    private let strategy: CoRestartStrategy
    private let window: Duration
    private let backoff: CoBackoff?
    private var launch: Launch
    private let news: Chan<News> = Chan(.unbounded)
    private var budget: RestartBudget
    private var children: [Child]
    private var runningCount: Int = 0
    /// The children from `first` on are stopped, and start together when that is due.
    private var stopped: (first: Int, due: ContinuousClock.Instant)? = (0, co_now())

    init(
        _ bodies: [@Sendable () throws -> Void], strategy: CoRestartStrategy, restarts: Int, window: Duration,
        backoff: CoBackoff?, launch: Launch
    ) {
        children = bodies.map { Child(body: $0) }
        budget = RestartBudget(limit: restarts, window: window)
        self.strategy = strategy
        self.window = window
        self.backoff = backoff
        self.launch = launch
        nameWaits(on: news.raw, send: "", receive: "its supervised children")
    }

    func run() throws {
        while runningCount > 0 || stopped != nil {
            if let item = try receiveNews() {
                try handle(item)
            } else if let first = stopped.take()?.first {
                for index in first..<children.count { start(index) }
            }
        }
        try co_checkCancellation()
    }

    func stop(_ indices: Range<Int>) {
        for index in indices.reversed() {
            guard let coroutine = children[index].coroutine.take() else { continue }
            runningCount -= 1
            co_shield { try? coroutine.cancelAndJoin() }
        }
    }

    /// Nil once the stopped children are due, and there is no news left that might put them off.
    private func receiveNews() throws -> News? {
        guard let due = stopped?.due else { return try news.receive() }
        return try co_select(news.onReceive { $0 }, .after(due - co_now()) { nil })
    }

    private func handle(_ item: News) throws {
        switch item {
        case .failed(let index, let coroutine, let error, let lifetime):
            // One that has been stopped since may have failed only because a later sibling was stopped first.
            guard children[index].coroutine === coroutine else { return }
            guard !budget.isSpent else { throw error }
            budget.spend()
            children[index].failuresInARow = lifetime >= window ? 1 : children[index].failuresInARow + 1
            planRestart(of: index, after: backoff?.delay(afterFailure: children[index].failuresInARow) ?? .zero)
        case .ended(let index, let coroutine):
            guard children[index].coroutine === coroutine else { return }
            children[index].coroutine = nil
            runningCount -= 1
            if let delay = children[index].restartDelay.take() { start(index, after: delay) }
        }
    }

    private func planRestart(of failed: Int, after delay: Duration) {
        guard strategy != .oneForOne else { return children[failed].restartDelay = delay }
        let due: ContinuousClock.Instant = co_now() + delay
        let first: Int = strategy == .oneForAll ? 0 : failed
        let running: Int = stopped?.first ?? children.count
        stop(min(first, running)..<running)
        stopped = (min(first, running), max(due, stopped?.due ?? due))
    }

    private func start(_ index: Int, after delay: Duration = .zero) {
        let body: @Sendable () throws -> Void = children[index].body
        // The caller's cancellation reaches only the one that stops first. The supervisor passes it on to the others.
        launch.options.shielded = index < children.count - 1
        let coroutine: Coroutine = launch.start(
            on: nil,
            .managed { [news] coroutine, refusal in
                var start: ContinuousClock.Instant = co_now()
                try? Coroutine.withDescendants(onSuccess: .finish) {
                    if let refusal { throw refusal }
                    if delay > .zero { try co_delay(delay) }
                    start = co_now()
                    try body()
                } onFailure: { error in
                    // Before its descendants are waited for, so that its siblings stop meanwhile.
                    if !coroutine.isCancelled {
                        news.trySend(.failed(child: index, coroutine, error, after: co_now() - start))
                    }
                }
            })
        children[index].coroutine = coroutine
        runningCount += 1
        coroutine.whenComplete { [news] in news.trySend(.ended(child: index, coroutine)) }
    }
}
