import CCoCore
import Foundation
import Synchronization

/// The wrappers' `co_blocking`: on threads that the user's own calls cannot fill, or on a balanced pool with no thread.
///
/// It takes values that the compiler cannot prove safe to share, such as `Any`. Asking for `sending` would stop a caller
/// from using a `[String: Any]` again, though it is a value. So the wrappers take such arguments as Foundation does, and
/// their docs say to leave mutable objects alone meanwhile.
@inlinable @inline(__always)
func offload<Value>(abandoning: Bool = false, _ work: @escaping () throws -> Value) -> Promise<Value> {
    let job: BlockingJob<Value> = BlockingJob(abandoning: abandoning)
    Helper.offer { (mayBlock: Bool) in mayBlock ? job.run(work) : job.submit(to: CCO_LANE_FILES, work) }
    return job.promise
}

/// Calls `action` where `offload` would, and for certain: with no thread to be had, it is called here.
func offloadUnwatched(_ action: @escaping () -> Void) {
    Helper.offer { (mayBlock: Bool) in
        if !mayBlock {
            let job: BlockingJob<Void> = BlockingJob(abandoning: true)
            job.submit(to: CCO_LANE_FILES, action)
            if job.promise.error == nil { return }
        }
        action()
    }
}

/// A coroutine that makes a blocking call on the caller's own worker, as soon as the caller waits.
///
/// Most calls are over in less time than a thread takes to wake. If one is not, the pool's monitor gives the worker to
/// another thread, as for any coroutine that blocks, and the caller goes on there: it can still time out, or write to the
/// pipe that the helper reads.
@usableFromInline
enum Helper {
    /// As much as a thread has, for the serializers' recursion.
    private static let stackSize: Int = 8 << 20
    /// Helpers that are stuck must leave the pool most of its spare threads.
    private static let mostAtOnce: Int = ProcessInfo.processInfo.activeProcessorCount + 8
    /// A call that sleeps for this many nanoseconds would have lost about a tenth by going to a thread.
    private static let timeWorthAThread: Int = 100_000
    private static let mostDiversions: Int = 64

    private static let running: Atomic<Int> = Atomic(0)
    /// Whether the last call took long. If so the next one is checked for sleeping, which costs two system calls.
    private static let wasSlow: Atomic<Bool> = Atomic(false)
    /// How many of the next calls go to threads, because one has slept. The monitor does not notice waits of under a
    /// millisecond, so without this a disk would be given only one request for each worker at a time.
    private static let diversions: Atomic<Int> = Atomic(0)

    /// Has `call` made once: by a helper, or with false where it must hand its work to a thread.
    ///
    /// After a system call the processor mispredicts each return, so as few frames as possible lie under `call`.
    @inlinable @inline(__always)
    static func offer(_ call: @escaping (_ mayBlock: Bool) -> Void) {
        guard cco_may_block() else { return call(false) }
        start { (_, status: cco_status) in
            let turn: Turn? = status.succeeded ? beginTurn() : nil
            call(turn != nil)
            turn.map(endTurn)
        }
    }

    @usableFromInline
    static func start(_ body: consuming @escaping (OpaquePointer, cco_status) -> Void) {
        Launch(isDetached: true, stackSize: stackSize).startWithoutHandle(body)
    }

    /// When a helper's call began, by the clock and, if it is checked for sleeping, by its thread's CPU time.
    @usableFromInline typealias Turn = (start: Int, cpuAtStart: Int?)

    /// Nil if the call should go to a thread after all.
    @usableFromInline
    static func beginTurn() -> Turn? {
        guard running.add(1, ordering: .relaxed).newValue <= mostAtOnce, cco_may_block(), !takeDiversion() else {
            running.subtract(1, ordering: .relaxed)
            return nil
        }
        return (nanoseconds(), wasSlow.load(ordering: .relaxed) ? nanoseconds(by: CLOCK_THREAD_CPUTIME_ID) : nil)
    }

    @usableFromInline
    static func endTurn(_ turn: Turn) {
        running.subtract(1, ordering: .relaxed)
        let elapsed: Int = nanoseconds() - turn.start
        let isSlow: Bool = elapsed > timeWorthAThread
        if isSlow != (turn.cpuAtStart != nil) { wasSlow.store(isSlow, ordering: .relaxed) }
        guard let cpuAtStart: Int = turn.cpuAtStart else { return }
        let worth: Int = (elapsed - (nanoseconds(by: CLOCK_THREAD_CPUTIME_ID) - cpuAtStart)) / timeWorthAThread
        if worth > 0 { diversions.store(min(worth, mostDiversions), ordering: .relaxed) }
    }

    /// Two threads may take the same one, which does no harm.
    private static func takeDiversion() -> Bool {
        let left: Int = diversions.load(ordering: .relaxed)
        if left > 0 { diversions.store(left - 1, ordering: .relaxed) }
        return left > 0
    }
}

extension Promise {
    /// A promise of work that is known to be short, and so is done at once.
    @inlinable
    convenience init(settledBy work: () throws -> Value) {
        self.init()
        do {
            state.fulfill(try work())
        } catch {
            state.reject(error)
        }
    }

    /// A promise that has failed with what a loop of the caller's has left pending, if there is such an error. That stays
    /// pending, and is thrown from there.
    @usableFromInline
    static func refusalForPendingError() -> Promise? {
        guard let pending: any Error = Coroutine.pendingError else { return nil }
        let refusal: Promise = Promise()
        refusal.state.reject(pending, isSeen: true)
        return refusal
    }
}
