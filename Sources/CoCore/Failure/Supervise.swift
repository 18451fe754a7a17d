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
/// it launched has, and its failure cancels those. When one throws, the siblings that `strategy` names are cancelled, and
/// once they have ended all start again, even those that had returned. `backoff` counts that child's failures in `window`.
///
/// More than `restarts` failures in `window` cancel the rest and throw the last error, so a supervisor can be another's
/// child. The other errors count as handled, and are not reported. Cancelling the caller cancels the children, which are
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
    defer { supervisor.stopAll() }
    try supervisor.run()
}

/// Only the supervising coroutine uses it. Its children speak to it through `news`.
private final class Supervisor {
    private enum News {
        case threw(child: Int, any Error)
        case ended(child: Int)
    }

    private struct Child {
        let body: @Sendable () throws -> Void
        /// Nil while it is not running.
        var coroutine: Coroutine?
        /// Set while it is to be started: the earliest time for that.
        var due: Duration? = .zero
    }

    private let strategy: CoRestartStrategy
    private let restarts: Int
    private let window: Duration
    private let backoff: CoBackoff?
    private let launch: Launch
    private let news: Chan<News> = Chan(.unbounded)
    private let epoch: ContinuousClock.Instant = co_now()
    private var children: [Child]
    /// Those that are still in the window.
    private var failures: [(child: Int, time: Duration)] = []

    private var now: Duration { co_now() - epoch }

    init(
        _ bodies: [@Sendable () throws -> Void], strategy: CoRestartStrategy, restarts: Int, window: Duration,
        backoff: CoBackoff?, launch: Launch
    ) {
        children = bodies.map { Child(body: $0) }
        self.strategy = strategy
        self.restarts = restarts
        self.window = window
        self.backoff = backoff
        self.launch = launch
        nameWaits(on: news.raw, send: "", receive: "its supervised children")
    }

    func run() throws {
        while children.contains(where: { $0.coroutine != nil || $0.due != nil }) {
            let nextDue: Duration? = startThoseDue()
            // News is handled in a batch, or each child's end would cost a pass over all of them.
            var next: News? = try receiveNews(until: nextDue)
            while let item = next {
                try handle(item)
                next = news.tryReceive()
            }
        }
        try co_checkCancellation()
    }

    func stopAll() {
        for child in children.reversed() { child.coroutine?.cancel() }
        co_shield {
            for child in children { try? child.coroutine?.join() }
        }
    }

    private func receiveNews(until due: Duration?) throws -> News? {
        guard let due else { return try news.receive() }
        return try co_select(news.onReceive { $0 }, .after(due - now) { nil })
    }

    private func handle(_ item: News) throws {
        switch item {
        case .ended(let child): children[child].coroutine = nil
        case .threw(let child, let error):
            try co_checkCancellation()
            let wasStopped: Bool = error is CancellationError && children[child].due != nil
            if !wasStopped { try planRestart(of: child, after: error) }
        }
    }

    private func planRestart(of failed: Int, after error: any Error) throws {
        let time: Duration = now
        failures.removeAll { time - $0.time > window }
        failures.append((failed, time))
        if failures.count > restarts { throw error }

        let named: Range<Int> =
            switch strategy {
            case .oneForOne: failed..<failed + 1
            case .oneForAll: children.indices
            case .restForOne: failed..<children.count
            }
        let due: Duration = time + (backoff?.delay(afterFailure: failures.count { $0.child == failed }) ?? .zero)
        for index in named.reversed() {
            children[index].due = max(due, children[index].due ?? due)
            children[index].coroutine?.cancel()
        }
    }

    /// Returns when the next is due, of those that wait for nothing but the time.
    private func startThoseDue() -> Duration? {
        let waiting: [Int] = children.indices.filter { children[$0].due != nil }
        let teams: [[Int]] = strategy == .oneForOne ? waiting.map { [$0] } : [waiting]
        var nextDue: Duration?
        for team in teams where team.allSatisfy({ children[$0].coroutine == nil }) {
            guard let due = team.compactMap({ children[$0].due }).max() else { continue }
            if due <= now { team.forEach(start) } else { nextDue = min(due, nextDue ?? due) }
        }
        return nextDue
    }

    private func start(_ index: Int) {
        let body: @Sendable () throws -> Void = children[index].body
        children[index].due = nil
        let coroutine: Coroutine = launch.start(
            on: nil,
            .managed { [news] _, refusal in
                withFrame { frame in
                    cco_descendants_enter(frame)
                    do {
                        if let refusal { throw refusal }
                        try body()
                        cco_descendants_leave(frame, CCO_DESCENDANTS_FINISH)
                    } catch {
                        news.trySend(.threw(child: index, error))  // first, so that the siblings stop meanwhile
                        cco_descendants_leave(frame, CCO_DESCENDANTS_CANCEL)
                    }
                }
            })
        children[index].coroutine = coroutine
        coroutine.whenComplete { [news] in news.trySend(.ended(child: index)) }
    }
}
