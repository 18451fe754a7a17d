import CCoCore
import Synchronization

/// Calls `body` as a coroutine from async code, which it suspends whenever that coroutine waits. No thread blocks.
///
/// `body` starts at once on the caller's thread, always runs on the caller's actor, may use the caller's local state,
/// and has ended when this returns or throws. It sees the caller's task-local values. Cancelling the Task cancels the
/// coroutine and its children; a Task that is cancelled already throws without calling it.
///
/// What `body` launches runs on the pool that the Task is on, or else where a launch outside a coroutine would, and may
/// outlast the call. To wait for all that too, call `co_run` or `co_group` inside `body`.
@inlinable @discardableResult
public nonisolated(nonsending) func co_enter<T>(
    file: StaticString = #fileID, line: UInt = #line, _ body: () throws -> T
) async throws -> T {
    var value: T?
    try await enter(file: file, line: line, isolation: #isolation) { value = .some(try body()) }
    return value.take().unsafelyUnwrapped
}

/// Each async closure in here names `isolation`, without which it would leave the caller's actor.
@usableFromInline
func enter(file: StaticString, line: UInt, isolation: isolated (any Actor)?, _ body: () throws -> Void) async throws {
    try Task.checkCancellation()
    var failure: (any Error)?
    func perform(_ refusal: (any Error)?) {
        do {
            if let refusal { throw refusal }
            try handingOn(body)
        } catch {
            failure = error
        }
    }
    await withoutActuallyEscaping(perform) { perform in
        _ = isolation
        let turns: GuestTurns = GuestTurns()
        let guest: Coroutine = turns.launch(file: file, line: line) { perform($1) }
        await withTaskCancellationHandler(
            operation: { await turns.serve(guest, isolation: isolation) }, onCancel: { guest.cancel() },
            isolation: isolation)
    }
    if cco_task_must_yield() { await Task.yield() }  // afterwards, so that the body starts with no hop
    if let failure { throw failure }
}

/// The scheduler of a coroutine that a Task has entered: each of its turns is a call from that Task.
///
///     the Task suspends first:   running -> a continuation (the Task), then -> ready (the waker, who resumes it)
///     the wake comes first:      running -> ready (the waker), and the Task sees that and goes on
private final class GuestTurns: Sendable {
    private static let running: UInt = 0
    private static let ready: UInt = 1

    private let state: Atomic<UInt> = Atomic(running)

    func launch(file: StaticString, line: UInt, _ body: @escaping (Coroutine, (any Error)?) -> Void) -> Coroutine {
        let scheduler: OpaquePointer = cco_executor_create(
            { turns, _ in Unmanaged<GuestTurns>.fromOpaque(turns).takeUnretainedValue().wake() },
            Unmanaged.passRetained(self).toOpaque(), nil)  // released by the engine, with the scheduler
        defer { cco_executor_release(scheduler) }
        let launch: Launch = Launch(isDetached: true, timing: .unsimulated, file: file, line: line)
        let guest: Coroutine = Coroutine(adopting: launch.create(.managed(body)))
        if let caller = CallingExecutor.current { cco_task_link_adopt(caller.link, guest.raw) }
        launch.start(guest.raw, onEngine: scheduler)
        return guest
    }

    func serve(_ guest: Coroutine, isolation: isolated (any Actor)?) async {
        while true {
            // Acquire, here and below: pairs with the waker's release.
            _ = state.exchange(Self.running, ordering: .acquiring)
            cco_coroutine_resume(guest.raw)
            if guest.isFinished { return }
            if state.load(ordering: .relaxed) == Self.ready {
                // It has paused, or used up its turn. So have all the crossings around it, or each would multiply that.
                cco_task_end_turn()
                await Task.yield()
            } else {
                await withUnsafeContinuation(isolation: isolation, suspend)
            }
        }
    }

    private func suspend(_ continuation: UnsafeContinuation<Void, Never>) {
        let waiting: UInt = unsafeBitCast(continuation, to: UInt.self)
        if !state.compareExchange(expected: Self.running, desired: waiting, ordering: .acquiringAndReleasing).exchanged
        {
            continuation.resume()
        }
    }

    private func wake() {
        let before: UInt = state.exchange(Self.ready, ordering: .acquiringAndReleasing)
        guard before != Self.running else { return }
        // In a nest of crossings each wake leads to the next, which must not all be on the waker's stack at once.
        callOutside { unsafeBitCast(before, to: UnsafeContinuation<Void, Never>.self).resume() }
    }
}
