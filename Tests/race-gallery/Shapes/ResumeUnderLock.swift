import Foundation

/// One thread holds our lock and resumes a Task, which needs the Task's status lock. Another cancels that Task, so
/// holds its status lock, and the handler needs ours. The handler gives up after a second.
enum ResumeUnderLock {
    struct LockOrderDeadlock: Error {}
    final class Bell: @unchecked Sendable {
        let lock = NSLock()
        var sleeper: CheckedContinuation<Void, Never>?
        var isOver = false
        var wasStuck = false  // written by the canceller, read after it is joined
        func wait() async {
            await withTaskCancellationHandler {
                await withCheckedContinuation { (me: CheckedContinuation<Void, Never>) in
                    if lock.withLock({
                        if !isOver { sleeper = me }
                        return isOver
                    }) {
                        me.resume()
                    }
                }
            } onCancel: {
                guard lock.lock(before: Date() + 1) else {
                    wasStuck = true
                    return
                }
                let taken = take()
                lock.unlock()
                taken?.resume()
            }
        }
        func take() -> CheckedContinuation<Void, Never>? {
            defer {
                sleeper = nil
                isOver = true
            }
            return sleeper
        }
        func ring(outsideLock: Bool) {
            if outsideLock { lock.withLock { take() }?.resume() } else { lock.withLock { take()?.resume() } }
        }
    }
    static func run(mended: Bool) async throws {
        let bell = Bell()
        let waiter = Task { await bell.wait() }
        while bell.lock.withLock({ bell.sleeper == nil }) { await Task.yield() }
        let ringer = Task { bell.ring(outsideLock: mended) }
        let canceller = Task { waiter.cancel() }
        await ringer.value
        await canceller.value
        await waiter.value
        if bell.wasStuck { throw LockOrderDeadlock() }
    }
}
