import Dispatch

/// A result that comes later, once. Releasing it while it is pending fails its observers with
/// ``CoFutureError/canceled``. An error that nobody has read by then goes to `Coroutine.onUnhandledError`.
///
/// Sendable because its state and its link each have a lock.
public class CoFuture<Value>: CoCancellable, Hashable, @unchecked Sendable {
    let state: PromiseState<Value> = PromiseState()
    let link: CancelLink

    init() {
        link = CancelLink(state) { [state] in state.reject(CoFutureError.canceled, isSeen: true) }
    }

    /// Creates a future that is complete. Any code may call it.
    public convenience init(result: Result<Value, any Error>) {
        self.init()
        settle(result)
    }

    /// Creates a future, and calls `promise` at once with the closure that completes it. Any code may call it.
    public convenience init(promise: (@escaping (Result<Value, any Error>) -> Void) -> Void) {
        self.init()
        promise { self.settle($0) }
    }

    /// Starts `task` as `Coroutine.start` does, and completes with what it returns or throws.
    ///
    /// Any code may call it. Cancelling the future cancels the coroutine.
    public convenience init(file: StaticString = #fileID, line: UInt = #line, task: @escaping () throws -> Value) {
        self.init()
        InlineScheduler.shared.launch(task, settling: self, file: file, line: line)
    }

    /// Callbacks hold the state and not the future, so this always runs, and settling is what releases them.
    deinit {
        state.reject(CoFutureError.canceled, isSeen: true)
    }

    /// How it ended, or nil while it is pending. Any code may read it, which counts as handling the error.
    public var result: Result<Value, any Error>? { state.isPending ? nil : state.outcome }

    /// Whether it has failed with ``CoFutureError/canceled``. Any code may read it.
    public var isCanceled: Bool { state.isCanceled }

    /// Fails the pending future at the root of its chain with ``CoFutureError/canceled``, which then reaches all that
    /// was made from that root. Any code may call it, and it never suspends.
    public func cancel() {
        link.cancelRoot()
    }

    /// Returns its value or throws its error, suspending the calling coroutine while it is pending.
    ///
    /// Cancelling the caller ends the wait and leaves the future pending. Once it is complete, any code may call it.
    public func await() throws -> Value {
        try value { try state.waitAsBystander() }
    }

    /// The same as ``await()``, but after `timeout` it throws ``CoFutureError/timeout`` and leaves the future pending.
    public func await(timeout: DispatchTimeInterval) throws -> Value {
        try value {
            guard state.isPending else { return }
            try Coroutine.checkCanSuspend()
            do {
                try co_timeout(Duration(timeout), state.waitAsBystander)
            } catch CoError.timedOut {
                if Duration(timeout) > .zero { try InlineScheduler.leaveTimerThread() }
                throw CoFutureError.timeout
            }
        }
    }

    /// Compares by identity.
    public static func == (lhs: CoFuture, rhs: CoFuture) -> Bool {
        lhs === rhs
    }

    /// Hashes its identity.
    public func hash(into hasher: inout Hasher) {
        hasher.combine(ObjectIdentifier(self))
    }

    /// Returns whether this call won.
    @discardableResult
    final func settle(_ result: Result<Value, any Error>) -> Bool {
        switch result {
        case .success(let value): state.fulfill(value)
        case .failure(let error): state.reject(error, isSeen: error.isCancellation)
        }
    }

    private func value(after wait: () throws -> Void) throws -> Value {
        do {
            try withExtendedLifetime(self, wait)
        } catch {
            throw translated(error)
        }
        return try state.outcome.get()
    }
}

extension PromiseCore {
    var isCanceled: Bool { unhandledError as? CoFutureError == .canceled }
}
