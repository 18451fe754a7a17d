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
    let job: BlockingJob<T> = BlockingJob(abandoning: abandoning, onCancel: onCancel, work)
    if !abandoning { job.rules.followCallersCancellation(for: job) }
    job.submit(to: CCO_LANE_USER)
    return job.promise
}

/// The state of a promise whose work cannot be interrupted.
///
/// Call `submit` or `run` exactly once: `co_run` waits until the job has run. Sendable because it is made, begun
/// and ended in that order.
@usableFromInline
package final class BlockingJob<T>: PromiseState<T>, @unchecked Sendable {
    @usableFromInline @exclusivity(unchecked) var rules: BlockingRules

    /// Unless it is `abandoning`, the promise has failed already if the caller is cancelled or has an error pending.
    @inlinable
    package init(
        abandoning: Bool, onCancel: (@Sendable () -> Void)? = nil, _ work: consuming @escaping () throws -> T
    ) {
        rules = BlockingRules(abandoning: abandoning, onCancel: onCancel)
        super.init(work: consume work)
        rules.prepare(self)
    }

    @inlinable
    package var promise: Promise<T> { Promise(state: self, isChained: false) }

    /// Has a blocking thread `run` the work, with the calling code's task-local values.
    @inlinable
    package func submit(to lane: cco_lane) {
        BlockingRules.submit(self, to: lane) { self.run() }
    }

    /// Does the work here, as if outside a coroutine, unless it has been cancelled.
    @inlinable @inline(__always)
    package func run() {
        run(by: handingOnOutside)
    }

    /// The same, but `call` is given the work to call.
    @inlinable @inline(__always)
    package func run(by call: (() throws -> T) throws -> T) {
        let work: () throws -> T = work.take().unsafelyUnwrapped
        defer { withExtendedLifetime(work) {} }  // A `deinit` of what it holds might cancel the promise first.
        defer { rules.dismissStandIn() }
        guard rules.begin(self) else { return }
        do {
            let value: T = try call(work)
            rules.forgetStopRequest()
            fulfill(value)
        } catch {
            rules.end(self, throwing: error)
        }
    }
}

/// When a job's work is dropped, stopped and waited for. It is apart from the job because it needs no type of result,
/// and the wrappers' many types would each pay for one.
@usableFromInline
struct BlockingRules {
    private let isWaitedFor: Bool
    /// Empty once the work has ended. It is called under this lock, so that the result waits for a call that is under way.
    private let stopRequest: Guarded<(@Sendable () -> Void)?>?
    /// A child of the caller that is never started, and ends with the work. That is how `co_run` comes to wait for it.
    @usableFromInline var standIn: OpaquePointer?
    private var followsCaller: Bool = false

    @usableFromInline
    init(abandoning: Bool, onCancel: (@Sendable () -> Void)?) {
        isWaitedFor = !abandoning
        stopRequest = onCancel.map { Guarded($0) }
    }

    /// Before the promise is shared.
    @usableFromInline
    mutating func prepare(_ state: PromiseCore) {
        state.expectBlockingWork()
        guard isWaitedFor else { return }
        if let pending = Coroutine.pendingError {
            state.reject(pending, isSeen: true)  // it stays pending, and is thrown from there
        } else if cco_is_cancelled() {
            state.cancel()
        } else if cco_coroutine_current() != nil {
            standIn = Launch().create(name: "co_blocking", .bare { _, _ in })
        }
    }

    /// Makes the work a child of the caller, as that of `co_async` is, so that it is cancelled even if nobody awaits it.
    fileprivate mutating func followCallersCancellation(for state: PromiseCore) {
        followsCaller = standIn != nil
        guard followsCaller, stopRequest != nil else { return }
        Launch().start(
            on: nil, name: "co_blocking",
            .managed { watcher, refusal in
                if refusal == nil { try? state.waitAsBystander() }
                if watcher.isCancelled { state.cancel() }
            })
    }

    @usableFromInline
    static func submit(_ state: PromiseCore, to lane: cco_lane, _ run: @escaping () -> Void) {
        guard state.isPending else { return run() }  // which only releases the work
        if isSimulating {
            co_shield { _ = Launch().start(on: nil, .managed { _, _ in run() }) }
            return
        }
        let call: UnsafeMutableRawPointer = Callback<Void>.retained(withInheritedTaskLocals(run))
        let status: cco_status = cco_blocking_submit(lane, { Callback<Void>.call($0, ()) }, call)
        if !status.succeeded {
            state.reject(status.error)
            Callback<Void>.call(call, ())  // which only releases it now
        }
    }

    @usableFromInline
    func begin(_ state: PromiseCore) -> Bool {
        if followsCaller, let standIn, cco_coroutine_is_cancelled(standIn) { state.cancel() }
        guard state.beginBlockingWork(isWaitedFor: isWaitedFor) else {
            forgetStopRequest()
            return false
        }
        if let stopRequest { state.onCancel { stopRequest.withLock { $0?() } } }
        return true
    }

    @usableFromInline
    func forgetStopRequest() {
        _ = stopRequest?.withLock { $0.take() }
    }

    @usableFromInline
    func end(_ state: PromiseCore, throwing error: any Error) {
        forgetStopRequest()
        if error is CancellationError, state.workToOutlast != nil {
            state.reject(error, isSeen: true)  // it has stopped as it was asked to
        } else {
            state.conclude(throwing: error, wasCancelled: false, origin: nil)
        }
    }

    @inlinable
    func dismissStandIn() {
        if let standIn { cco_coroutine_refuse(standIn, CCO_CANCELLED) }
    }
}

/// Stands for the blocking work that one failure has asked to stop. Each such piece of work holds it until it ends.
@usableFromInline
final class Stragglers: Sendable {
    let ended: PromiseState<Void> = PromiseState()

    init(outlasting earlier: PromiseCore?) {
        if let earlier, earlier.isPending { earlier.whenComplete { withExtendedLifetime(self) {} } }
    }

    deinit {
        ended.fulfill(())
    }
}
