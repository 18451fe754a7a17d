import CCoCore

/// All of a promise but its value: who waits for it, what it waits for, and whether anyone has seen its error.
///
/// Producers and upstream promises hold the core; users and downstream promises hold the `Promise`. A core keeps its
/// upstream promises alive only while its own `Promise` lives, so a chain that nobody can reach is no cycle.
/// Sendable because the latch's lock guards the variables.
@usableFromInline
package class PromiseCore: CoCancellable, @unchecked Sendable {
    /// How it failed.
    struct Failure {
        let error: any Error
        var isCancellation: Bool = false
        /// Whether the error needs no report.
        var isSeen: Bool = false
        var origin: Coroutine?
        /// Settled once the blocking work that this failure has asked to stop has ended.
        var workEnded: PromiseCore?

        static var cancellation: Failure { Failure(error: CancellationError(), isCancellation: true, isSeen: true) }
    }

    /// How far the blocking work behind it has come. Once that has begun, a cancellation only asks it to stop, and does
    /// not settle the promise: the work may be using what its waiter owns.
    enum BlockingStage {
        case none, queued, begun, stopping
    }

    /// What only some promises have. A settlement takes it out under the lock, since using or releasing it can run a
    /// user's code.
    @usableFromInline
    final class Links {
        @exclusivity(unchecked) var ties: [Tie] = []
        @exclusivity(unchecked) var loan: Tie.Loan?
        @exclusivity(unchecked) var cancelHandlers: [() -> Void] = []
        /// The failures, of promises that followed this one, which are waiting for its blocking work to stop.
        var stoppedFor: [Stragglers] = []

        var relay: Tie? { ties.first?.interest == .relays ? ties.first : nil }
    }

    /// Its value means nothing. A `Void` would share an address with the lock's object, to Thread Sanitizer a race.
    private static let relaying: Guarded<Bool> = Guarded(false)

    /// First, for `latch` to find. Keeping it here saves each promise an allocation.
    private var latchRoom: cco_latch_room = cco_latch_room()
    @usableFromInline @exclusivity(unchecked) final var isSettled: Bool = false
    /// It never changes once the promise is settled, and needs no lock then.
    @usableFromInline @exclusivity(unchecked) final var hasFailed: Bool = false
    @exclusivity(unchecked) final var hasHandle: Bool = true
    @exclusivity(unchecked) private(set) final var blocking: BlockingStage = .none
    @exclusivity(unchecked) private var failure: Failure?
    @usableFromInline @exclusivity(unchecked) final var waiters: Int = 0
    @usableFromInline @exclusivity(unchecked) final var links: Links?
    /// The coroutine that will settle it, and that cancelling it cancels. Set it before either is shared. It needs no
    /// reference: the coroutine cannot end without taking the lock to settle the promise, which clears this.
    @usableFromInline @exclusivity(unchecked) final var producer: OpaquePointer?

    @usableFromInline
    init() {
        cco_latch_begin(UnsafeMutablePointer(latch))
    }

    deinit {
        if hasFailed, let failure, !failure.isSeen { Coroutine.report(failure.error, from: failure.origin) }
        cco_latch_end(latch)
    }

    @inlinable @inline(__always)
    final var latch: OpaquePointer { OpaquePointer(addressOfFirstProperty(of: self)) }

    /// With the lock held, while it is pending.
    final func linked() -> Links {
        if let links { return links }
        let fresh: Links = Links()
        links = fresh
        return fresh
    }

    /// `body` must not call the engine or user code.
    @inline(__always)
    final func locked<Result>(_ body: () -> Result) -> Result {
        cco_latch_lock(latch)
        defer { cco_latch_unlock(latch) }
        return body()
    }

    @usableFromInline
    package final var isPending: Bool { locked { !isSettled } }

    package final var isCancelled: Bool { locked { failure?.isCancellation ?? false } }

    final func peekFailure() -> Failure? {
        locked { failure }
    }

    /// The caller takes over the duty to handle or report it.
    final func takeFailure() -> Failure? {
        locked {
            defer { failure?.isSeen = true }
            return failure
        }
    }

    /// Once it has failed. The caller takes over the duty to handle it.
    @usableFromInline
    final func takeError() -> any Error {
        takeFailure().unsafelyUnwrapped.error
    }

    /// Returns whether this call won. `store` runs under the lock if it did.
    @inlinable @inline(__always) @discardableResult
    final func succeed(store: () -> Void) -> Bool {
        cco_latch_lock(latch)
        guard !isSettled else {
            cco_latch_unlock(latch)
            return false
        }
        store()
        settleAndUnlock(cancels: false, for: nil)
        return true
    }

    /// Returns whether this call won. `stragglers` is given when the cause is the failure of a promise that follows this
    /// one.
    @discardableResult
    final func fail(_ failure: Failure, unlessAwaited: Bool = false, for stragglers: Stragglers? = nil) -> Bool {
        var failure: Failure = failure
        let stragglers: Stragglers? = stragglers ?? newStragglers(for: failure)
        if let stragglers { failure.workEnded = stragglers.ended }
        cco_latch_lock(latch)
        guard !isSettled && !(unlessAwaited && waiters > 0) else {
            cco_latch_unlock(latch)
            return withExtendedLifetime((failure, stragglers)) { false }
        }
        if failure.isCancellation && hasBegunBlocking {
            var handlers: [() -> Void] = []
            swap(&handlers, &linked().cancelHandlers)
            blocking = .stopping
            if let stragglers { linked().stoppedFor.append(stragglers) }
            cco_latch_unlock(latch)
            handlers.forEach(callOutside)
            return withExtendedLifetime(failure) { false }
        }
        hasFailed = true
        self.failure = failure
        settleAndUnlock(cancels: failure.isCancellation, for: stragglers)
        return withExtendedLifetime(stragglers) { true }
    }

    @inlinable @inline(__always)
    final func settleAndUnlock(cancels: Bool, for stragglers: Stragglers?) {
        isSettled = true
        let producer: OpaquePointer? = producer.take()
        if !cancels && links == nil { return cco_latch_open_locked(latch) }
        unlockAndFollowUp(cancels: cancels, stopping: cancels ? producer : nil, for: stragglers)
    }

    @usableFromInline
    final func unlockAndFollowUp(cancels: Bool, stopping producer: OpaquePointer?, for stragglers: Stragglers?) {
        if let producer { cco_coroutine_retain(producer) }
        let links: Links? = links.take()
        links?.loan?.core = self
        let isCounted: Bool = waiters > 0
        let claimed: UnsafeMutableRawPointer? = cco_latch_open_and_unlock(latch)

        if let producer {
            cco_cancel(producer)
            cco_release(producer)
        }
        guard let links else { return cco_latch_wake(claimed) }
        if cancels { links.cancelHandlers.forEach(callOutside) }
        links.relay?.upstream?.relayCount(isCounted ? -1 : 0)
        if links.ties.contains(where: \.isBinding) {
            callOutside { [ties = links.ties] in ties.forEach { $0.untie(for: stragglers) } }
        }
        cco_latch_wake(claimed)
        withExtendedLifetime(links) {}
    }

    /// Nil if it follows no promise, so that its failure can stop nothing.
    private func newStragglers(for failure: Failure) -> Stragglers? {
        locked { links?.ties.isEmpty ?? true } ? nil : Stragglers(outlasting: failure.workEnded)
    }

    /// An error that `isSeen` is not reported if nobody reads it.
    @usableFromInline @discardableResult
    package final func reject(_ error: any Error, isSeen: Bool = false) -> Bool {
        fail(Failure(error: error, isSeen: isSeen))
    }

    @usableFromInline
    package final func cancel() {
        fail(.cancellation)
    }

    @usableFromInline @preconcurrency
    package final func whenComplete(_ callback: @escaping @Sendable () -> Void) {
        Observer().start(cco_case(CCO_CASE_LATCH, latch)) { _ in callback() }
    }

    package final func onCancel(_ handler: @escaping () -> Void) {
        let wasCancelled: Bool = locked {
            if blocking == .stopping { return true }
            if !isSettled { linked().cancelHandlers.append(handler) }
            return failure?.isCancellation ?? false
        }
        if wasCancelled { callOutside(handler) }
    }

    /// Settles it with what the work behind it threw. If it was settled already, the error is reported instead.
    @usableFromInline
    final func conclude(throwing error: any Error, wasCancelled: Bool, origin: Coroutine?) {
        if error is CancellationError && (wasCancelled || isCancelled) {
            cancel()
        } else if !fail(Failure(error: error, origin: origin)) {
            Coroutine.report(error, from: origin)
        }
    }

    /// The same, for that coroutine's own code.
    @usableFromInline
    final func conclude(throwing error: any Error, in coroutine: OpaquePointer) {
        let origin: Coroutine = Coroutine.handleOrNew(for: coroutine)
        conclude(throwing: error, wasCancelled: origin.isCancelled, origin: origin)
    }

    // MARK: Blocking work

    /// Before the promise is shared.
    final func expectBlockingWork() {
        blocking = .queued
    }

    /// Returns false if the promise is settled, and so the work must not begin.
    final func beginBlockingWork(isWaitedFor: Bool) -> Bool {
        locked {
            if !isSettled && isWaitedFor { blocking = .begun }
            return !isSettled
        }
    }

    /// With the lock held.
    private var hasBegunBlocking: Bool { blocking == .begun || blocking == .stopping }

    /// For a waiter that is leaving: what it must wait for first, even though it is cancelled. That is this promise if it
    /// gives the result of work that has begun, and otherwise the end of the work that its failure is stopping.
    final var workToOutlast: PromiseCore? {
        locked { blocking == .stopping || (blocking == .begun && isSettled) ? self : failure?.workEnded }
    }

    /// Returns whether this promise has the result of blocking work.
    @discardableResult
    final func outlastWork() -> Bool {
        guard let work = workToOutlast else { return false }
        let hasEnded: Bool = !work.isPending || co_shield { cco_latch_wait(work.latch).succeeded }
        return hasEnded && work === self
    }

    // MARK: Waiters

    final func addWaiter() {
        countWaiters(1)
    }

    /// With `cancels`, the last to leave cancels the promise.
    final func removeWaiter(cancels: Bool) {
        countWaiters(-1)
        if cancels { fail(.cancellation, unlessAwaited: true) }
    }

    private func countWaiters(_ change: Int) {
        countWaitersAndLock(change)
        cco_latch_unlock(latch)
    }

    @inlinable @inline(__always)
    final func countWaitersAndLock(_ change: Int) {
        cco_latch_lock(latch)
        if _fastPath(links == nil) || !relayIfNeeded(change) { waiters &+= change }
    }

    /// With the lock held, which it lets go of meanwhile. Returns whether it has counted the change.
    @usableFromInline
    final func relayIfNeeded(_ change: Int) -> Bool {
        guard links?.relay != nil else { return false }
        cco_latch_unlock(latch)
        relayCount(change)
        cco_latch_lock(latch)
        return true
    }

    /// The first or last waiter passes up a chain of relays, in a loop since that may be very long. One count travels at
    /// a time: if a second overtook it, a promise that has a waiter could seem to have none. A change of 0 only waits
    /// for the count that is under way.
    private func relayCount(_ change: Int) {
        var visited: [PromiseCore] = [self]  // released after the unlock
        Self.relaying.withLock { _ in
            while change != 0, let core = visited.last {
                let next: PromiseCore? = core.locked {
                    core.waiters += change
                    return core.waiters == max(change, 0) ? core.links?.relay?.upstream : nil
                }
                guard let next else { break }
                visited.append(next)
            }
        }
        withExtendedLifetime(visited) {}
    }

    /// Returns once it is settled, however that was. Inlined, since each return after a switch is mispredicted.
    @inlinable @inline(__always)
    package final func wait() throws {
        countWaitersAndLock(1)
        let status: cco_status = cco_latch_unlock_and_wait(latch)
        // After a value its waiters no longer count, and there is no work to stop.
        if _slowPath(!status.succeeded || hasFailed) { try endWait(after: status) }
    }

    @usableFromInline
    final func endWait(after status: cco_status) throws {
        // The error that a loop has left pending unwinds the caller too, so blocking work must not outlive that either.
        let givesUp: Bool = status == CCO_CANCELLED || (status == CCO_ERROR_PENDING && locked { blocking != .none })
        removeWaiter(cancels: givesUp)
        guard status.succeeded || givesUp else { throw status.error }
        if !outlastWork() || status == CCO_ERROR_PENDING { try status.check() }
    }
}
