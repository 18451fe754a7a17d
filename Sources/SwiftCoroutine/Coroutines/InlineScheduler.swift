import Dispatch

/// Starts a coroutine on its launcher's thread, and resumes it on its waker's.
final class InlineScheduler: CoroutineScheduler {
    static let shared: InlineScheduler = InlineScheduler()

    private static let mark: String = "SwiftCoroutine.isInline"

    func scheduleTask(_ task: @escaping @Sendable () -> Void) {
        task()
    }

    /// Notes that the calling coroutine runs here.
    static func markCurrent() {
        co_setspecific(mark, true)
    }

    /// Call it after a timer's wake. One thread serves every timer, and a body that went on there would delay them all.
    static func leaveTimerThread() throws {
        guard co_getspecific(mark) != nil else { return }
        try co_shield { try SchedulerHandle(DispatchQueue.global()).visit {} }
    }
}
