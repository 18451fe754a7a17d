import CCoCore

/// Runs work that blocks on one of at most 64 threads kept for that, outside any coroutine. Any code may call it.
///
/// Cancelling the caller, the promise or its last waiter drops work that has not begun. Work that has begun is waited for,
/// since it may be using what its waiter owns: the wait goes on and gives its result, and `co_run` does not return before it ends.
/// While a loop of the caller's has left an error pending, it starts nothing and fails with that.
/// - Parameters:
///   - abandoning: Makes a cancellation end the wait at once and leave the work to finish unseen. That suits work which
///     only reads and shares nothing, so it also starts while an error is pending.
///   - work: The code to run.
///   - onCancel: Asks work that has begun to stop early. It runs on the cancelling thread, and never after the promise
///     has the work's result.
/// - Returns: A promise of what `work` returns or throws.
public func co_blocking<T>(
    abandoning: Bool = false, _ work: sending @escaping () throws -> sending T, onCancel: (@Sendable () -> Void)? = nil
) -> Promise<T> {
    let job: BlockingJob<T> = BlockingJob(abandoning: abandoning, onCancel: onCancel)
    if !abandoning { job.followCallersCancellation() }
    job.submit(to: CCO_LANE_USER, work)
    return job.promise
}

/// The promise of work that cannot be interrupted, and the rules by which that is dropped, stopped and waited for.
///
/// Call `submit` or `run` once; or `begin`, and if that returns true `conclude`. Sendable because those come in that
/// order, and `stopRequest` is guarded.
package final class BlockingJob<T>: @unchecked Sendable {
    package let promise: Promise<T> = Promise()
    private let isWaitedFor: Bool
    /// Nil once the work has ended. It is called under this lock, so that the result waits for a call that is under way.
    private let stopRequest: Guarded<(@Sendable () -> Void)?>?
    /// A child of the caller that is never started, and ends with the work. That is how `co_run` comes to wait for it.
    private var standIn: OpaquePointer?
    private var followsCaller: Bool = false

    /// Unless it is `abandoning`, the promise has failed already if the caller is cancelled or has an error pending.
    package init(abandoning: Bool, onCancel: (@Sendable () -> Void)? = nil) {
        isWaitedFor = !abandoning
        stopRequest = onCancel.map { Guarded($0) }
        promise.state.expectBlockingWork()
        guard isWaitedFor else { return }
        if let pending = Coroutine.pendingError {
            promise.state.reject(pending, isSeen: true)  // it stays pending, and is thrown from there
        } else if cco_is_cancelled() {
            promise.cancel()
        } else if cco_coroutine_current() != nil {
            standIn = Launch(name: "co_blocking").create(.managed { _, _ in })
        }
    }

    deinit {
        dismissStandIn()
    }

    /// Makes the work a child of the caller, as that of `co_async` is, so that it is cancelled even if nobody awaits it.
    fileprivate func followCallersCancellation() {
        followsCaller = standIn != nil
        guard followsCaller, stopRequest != nil else { return }
        Launch(name: "co_blocking").start(
            on: nil,
            .managed { [state = promise.state] watcher, refusal in
                if refusal == nil { try? state.waitAsBystander() }
                if watcher.isCancelled { state.cancel() }
            })
    }

    /// Has a blocking thread `run` the work, with the calling code's task-local values.
    package func submit(to lane: cco_lane, _ work: @escaping () throws -> T) {
        guard promise.isPending else { return dismissStandIn() }
        if isSimulating {
            co_shield { _ = Launch().start(on: nil, .managed { _, _ in self.run(work) }) }
            return
        }
        let call: UnsafeMutableRawPointer = Callback<Void>.retained(withInheritedTaskLocals { self.run(work) })
        let status: cco_status = cco_blocking_submit(lane, { Callback<Void>.call($0, ()) }, call)
        if !status.succeeded {
            promise.reject(status.error)
            Callback<Void>.call(call, ())  // which only releases it now
        }
    }

    /// Does the work here, as if outside a coroutine, unless it has been cancelled.
    package func run(_ work: () throws -> T) {
        if begin() { conclude(Result { try handingOnOutside(work) }) }
    }

    /// Returns false if the work must not begin.
    package func begin() -> Bool {
        if followsCaller, let standIn, cco_coroutine_is_cancelled(standIn) { promise.cancel() }
        guard promise.state.beginBlockingWork(isWaitedFor: isWaitedFor) else {
            dismissStandIn()
            return false
        }
        if let stopRequest { promise.state.onCancel { stopRequest.withLock { $0?() } } }
        return true
    }

    package func conclude(_ outcome: Result<T, any Error>) {
        _ = stopRequest?.withLock { $0.take() }
        if case .failure(let error) = outcome, error is CancellationError, promise.state.workToOutlast != nil {
            promise.state.reject(error, isSeen: true)  // it has stopped as it was asked to
        } else {
            promise.state.conclude(outcome)
        }
        dismissStandIn()
    }

    private func dismissStandIn() {
        if let standIn = standIn.take() { cco_coroutine_refuse(standIn, CCO_CANCELLED) }
    }
}

/// Stands for the blocking work that one failure has asked to stop. Each such piece of work holds it until it ends.
final class Stragglers: Sendable {
    let ended: PromiseState<Void> = PromiseState()

    init(outlasting earlier: PromiseCore?) {
        if let earlier, earlier.isPending { earlier.whenComplete { withExtendedLifetime(self) {} } }
    }

    deinit {
        ended.fulfill(())
    }
}
