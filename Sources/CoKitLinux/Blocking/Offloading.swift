import CCoCore
import CLinuxFiles
import Foundation
import Synchronization

/// The wrappers' `co_blocking`: on threads that the user's own calls cannot fill, or on a balanced pool with no thread.
///
/// It takes values that the compiler cannot prove safe to share, such as `Any`. Asking for `sending` would stop a caller
/// from using a `[String: Any]` again, though it is a value. So the wrappers take such arguments as Foundation does, and
/// their docs say to leave mutable objects alone meanwhile.
@inlinable @inline(__always)
func offload<Value>(abandoning: Bool = false, _ work: consuming @escaping () throws -> Value) -> Promise<Value> {
    let job: BlockingJob<Value> = BlockingJob(abandoning: abandoning, work)
    guard cco_may_block() else {
        job.submit(to: CCO_LANE_FILES)
        return job.promise
    }
    Helper.start { (_, status: cco_status) in
        if !Helper.takeTurn(after: status, { job.run() }) { job.submit(to: CCO_LANE_FILES) }
    }
    return job.promise
}

/// Calls `action` where `offload` would, and for certain: with no thread to be had, it is called here.
func offloadUnwatched(_ action: @escaping () -> Void) {
    func handToThread() {
        let job: BlockingJob<Void> = BlockingJob(abandoning: true, action)
        job.submit(to: CCO_LANE_FILES)
        if job.promise.error != nil { action() }
    }
    guard cco_may_block() else { return handToThread() }
    Helper.start { (_, status: cco_status) in
        if !Helper.takeTurn(after: status, action) { handToThread() }
    }
}

/// A coroutine that makes a blocking call on the caller's own worker, as soon as the caller waits.
///
/// Most calls are over in less time than a thread takes to wake. If one is not, the pool's monitor gives the worker to
/// another thread, as for any coroutine that blocks, and the caller goes on there: it can still time out, or write to the
/// pipe that the helper reads.
@usableFromInline
enum Helper {
    /// As much as a thread has, for the recursion of serializers and of the callbacks that follow a promise.
    private static let stackSize: Int = 8 << 20
    /// Helpers that are stuck must leave the pool most of its spare threads.
    private static let mostAtOnce: Int = ProcessInfo.processInfo.activeProcessorCount + 8
    /// A call that sleeps for this many nanoseconds would have lost about a tenth by going to a thread.
    private static let timeWorthAThread: Int = 100_000
    private static let mostDiversions: Int = 64

    /// Reading the clock for every call would add a twentieth to a short one. Prime, to stay out of step with loops.
    private static let callsPerTimedCall: Int = 7

    private static let begun: Atomic<Int> = Atomic(0)
    private static let ended: Atomic<Int> = Atomic(0)
    /// Whether the last timed call took long. If so the next one is checked for sleeping, which costs four system calls.
    private static let wasSlow: Atomic<Bool> = Atomic(false)
    /// How many of the next calls go to threads, because one has slept. The monitor does not notice waits of under a
    /// millisecond, so without this a disk would be given only one request for each worker at a time.
    private static let diversions: Atomic<Int> = Atomic(0)

    @usableFromInline
    static func start(_ body: consuming @escaping (OpaquePointer, cco_status) -> Void) {
        let launch: Launch = Launch(isDetached: true, stackSize: stackSize)
        launch.start(launch.create(.bare(consume body)), onEngine: nil)
    }

    /// For a helper that has started with `status`. Returns false if the call should go to a thread after all.
    ///
    /// After a system call the processor mispredicts each return, so as few frames as possible lie under `call`.
    @inlinable @inline(__always)
    static func takeTurn(after status: cco_status, _ call: () -> Void) -> Bool {
        guard status.succeeded, let turn: Turn = beginTurn() else { return false }
        call()
        endTurn(turn)
        return true
    }

    /// When a helper's call began, by the clock if it is timed; and if it is checked for sleeping, its thread's CPU time
    /// and count of sleeps then.
    @usableFromInline typealias Turn = (start: Int?, usage: (cpu: Int, sleeps: Int)?)

    @usableFromInline
    static func beginTurn() -> Turn? {
        let number: Int = begun.wrappingAdd(1, ordering: .relaxed).oldValue
        guard number &- ended.load(ordering: .relaxed) < mostAtOnce, cco_may_block(), !takeDiversion() else {
            ended.wrappingAdd(1, ordering: .relaxed)
            return nil
        }
        if wasSlow.load(ordering: .relaxed) { return (nanoseconds(), (cpuTime, cokit_thread_sleeps())) }
        return (number.isMultiple(of: callsPerTimedCall) ? nanoseconds() : nil, nil)
    }

    @usableFromInline
    static func endTurn(_ turn: Turn) {
        ended.wrappingAdd(1, ordering: .relaxed)
        guard let start: Int = turn.start else { return }
        let elapsed: Int = nanoseconds() - start
        let isSlow: Bool = elapsed > timeWorthAThread
        if isSlow != (turn.usage != nil) { wasSlow.store(isSlow, ordering: .relaxed) }
        // A call that has only lost its CPU for a while would gain nothing by a thread.
        guard isSlow, let usage: (cpu: Int, sleeps: Int) = turn.usage, cokit_thread_sleeps() > usage.sleeps else {
            return
        }
        let worth: Int = (elapsed - (cpuTime - usage.cpu)) / timeWorthAThread
        if worth > 0 { diversions.store(min(worth, mostDiversions), ordering: .relaxed) }
    }

    private static var cpuTime: Int { nanoseconds(by: CLOCK_THREAD_CPUTIME_ID) }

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
