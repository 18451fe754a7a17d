import CCoCore
import Dispatch

/// The engine's scheduler for a Swift one. Sendable because it never changes.
@usableFromInline
package final class SchedulerHandle: @unchecked Sendable {
    /// What the engine holds of a scheduler that it does not know.
    private final class Foreign {
        let scheduler: any CoroutineScheduler

        init(_ scheduler: any CoroutineScheduler) {
            self.scheduler = scheduler
        }
    }

    @usableFromInline let raw: OpaquePointer
    private let pool: CoPool?
    private let isMainQueue: Bool

    package init(_ scheduler: any CoroutineScheduler) {
        pool = scheduler as? CoPool
        let queue: UnsafeMutableRawPointer? = pool == nil ? (scheduler as? DispatchQueue)?.rawQueue : nil
        isMainQueue = queue != nil && queue == cco_dispatch_main_queue()
        if let pool {
            raw = pool.raw
        } else if let queue {
            raw = cco_executor_for_queue(queue)
        } else {
            let foreign: UnsafeMutableRawPointer = Unmanaged.passRetained(Foreign(scheduler)).toOpaque()  // engine's
            let isObject: Bool = type(of: scheduler) is AnyClass
            let identity: UnsafeMutableRawPointer =
                isObject ? Unmanaged.passUnretained(scheduler as AnyObject).toOpaque() : foreign
            raw = cco_executor_create(
                { foreign, coroutine in
                    nonisolated(unsafe) let coroutine: OpaquePointer = coroutine
                    Unmanaged<Foreign>.fromOpaque(foreign).takeUnretainedValue().scheduler.scheduleTask {
                        cco_coroutine_resume(coroutine)
                    }
                }, foreign, identity)
        }
    }

    deinit {
        if pool == nil { cco_executor_release(raw) }
    }

    package func visit<T>(_ body: () throws -> T) throws -> T {
        defer { withExtendedLifetime(self) {} }
        if isMainQueue { try BlockedMainQueue.check() }
        return try withFrame { frame in
            try cco_visit_enter(frame, raw).check()
            defer { cco_visit_leave(frame) }
            return try handingOn(body)
        }
    }
}

extension SchedulerHandle? {
    /// Inlined, so that a launch which names no scheduler copies no existential. With `map` or `if let` it still would.
    @inlinable @inline(__always)
    static func of(_ scheduler: (any CoroutineScheduler)?) -> SchedulerHandle? {
        scheduler == nil ? nil : unwrapping(scheduler)
    }

    @usableFromInline @inline(never)
    static func unwrapping(_ scheduler: (any CoroutineScheduler)?) -> SchedulerHandle? {
        scheduler.map(SchedulerHandle.init)
    }
}

extension DispatchQueue {
    /// Two objects can wrap one queue, as `DispatchQueue.main` shows, and only the C queue can be given a coroutine
    /// without allocating. It is the object's one stored property; the main queue, whose address is known, proves that.
    /// Were that to change, queues would be scheduled like any other scheduler.
    fileprivate var rawQueue: UnsafeMutableRawPointer? { Self.layoutIsKnown ? firstStoredWord : nil }

    package static let layoutIsKnown: Bool = DispatchQueue.main.firstStoredWord == cco_dispatch_main_queue()

    private var firstStoredWord: UnsafeMutableRawPointer? {
        addressOfFirstProperty(of: self).load(as: UnsafeMutableRawPointer?.self)
    }
}
