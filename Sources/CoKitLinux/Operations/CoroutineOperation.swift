import Foundation

/// An operation that runs a coroutine, and is finished only when that has ended.
final class CoroutineOperation: Operation, @unchecked Sendable {  // `lock` guards `state`.
    private enum State {
        case waiting(launch: () -> Coroutine)
        case launching
        case running(Coroutine)
        case finished
    }

    private let lock: NSLock = NSLock()
    private var state: State

    init(launch: @escaping () -> Coroutine) {
        state = .waiting(launch: launch)
    }

    override var isAsynchronous: Bool { true }

    override var isExecuting: Bool {
        switch lock.withLock({ state }) {
        case .launching, .running: true
        case .waiting, .finished: false
        }
    }

    override var isFinished: Bool {
        if case .finished = lock.withLock({ state }) { true } else { false }
    }

    override func start() {
        let launch: (() -> Coroutine)? = lock.withLock {
            guard case .waiting(let launch) = state else { return nil }
            state = .launching
            return launch
        }
        guard let launch: () -> Coroutine = launch else { return }
        didChangeValue(forKey: "isExecuting")
        guard !isCancelled else { return finish() }

        let coroutine: Coroutine = launch()
        lock.withLock { state = .running(coroutine) }
        // Either `cancel` found the coroutine in `state`, or it had set `isCancelled` before this line.
        if isCancelled { coroutine.cancel() }
        coroutine.whenComplete { self.finish() }
    }

    override func cancel() {
        super.cancel()
        if case .running(let coroutine) = lock.withLock({ state }) { coroutine.cancel() }
    }

    /// There is no key-value observing on Linux: the queue learns of the end only from these calls.
    private func finish() {
        _ = lock.withLock { exchange(&state, with: .finished) }
        didChangeValue(forKey: "isExecuting")
        didChangeValue(forKey: "isFinished")
    }
}
