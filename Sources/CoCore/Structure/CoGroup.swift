import CCoCore

/// Launches coroutines that `co_group` waits for.
public struct CoGroup: Sendable {
    let core: GroupCore

    /// Launches a member, suspending the calling coroutine while the group's limit of them are running.
    ///
    /// If it is cancelled, nothing is launched. After the group's end it throws ``CoError/misuse``.
    public func launch(
        file: StaticString = #fileID, line: UInt = #line, _ body: sending @escaping () throws -> Void
    ) throws {
        try cco_group_admit(core.raw).check()
        var launch: Launch = Launch(file: file, line: line)
        launch.options.group = core.raw
        launch.start(
            onEngine: core.scheduler,
            .managed { [core] coroutine, refusal in
                do {
                    if let refusal { throw refusal }
                    try body()
                } catch {
                    core.memberFailed(error, wasCancelled: coroutine.isCancelled)
                }
            })
    }
}

/// Runs `body` with a group, and returns only when all the coroutines launched in that have ended.
///
/// The first error, from the body or a member, cancels the rest and is rethrown; later ones are reported. Cancelling the
/// calling coroutine cancels the members, which are still waited for. They run on `scheduler`, or by default on the
/// caller's, at most `limit` at once. A limit below 1 throws ``CoError/misuse``.
public func co_group<T>(
    on scheduler: (any CoroutineScheduler)? = nil, limit: Int? = nil, _ body: (CoGroup) throws -> T
) throws -> T {
    let core: GroupCore = try GroupCore(on: scheduler, limit: limit)
    return try core.run { try body(CoGroup(core: core)) }
}

/// A group's errors, over the engine's group. Sendable because the engine does the locking, and the rest is guarded.
@usableFromInline
final class GroupCore: @unchecked Sendable {
    @usableFromInline let raw: OpaquePointer
    let scheduler: OpaquePointer?
    private let handle: SchedulerHandle?
    private let firstError: Guarded<(any Error)?> = Guarded(nil)

    /// The caller is inside the group from here on, and must call `run` next.
    @usableFromInline
    init(on scheduler: (any CoroutineScheduler)?, limit: Int?) throws {
        if let limit, limit < 1 { throw CoError.misuse.because("a limit must be at least 1, but is \(limit)") }
        try cco_checkpoint().check()
        SwiftRuntime.prepare()
        handle = scheduler.map(SchedulerHandle.init)
        // A generator can outlive its consumer's scheduler, so there each launch takes the one at hand.
        self.scheduler = handle?.raw ?? (cco_generator_current() == nil ? cco_scheduler_current() : nil)
        raw = cco_group_enter(limit ?? 0)
    }

    deinit {
        cco_group_release(raw)
    }

    @usableFromInline
    func run<T>(_ body: () throws -> T) throws -> T {
        let outcome: Result<T, any Error> = Result(catching: body)
        if case .failure(let error) = outcome { memberFailed(error, wasCancelled: cco_is_cancelled()) }
        let ending: cco_status = cco_group_leave(raw)
        if let error = firstError.withLock({ $0 }) { throw error }
        try ending.check()
        return try outcome.get()
    }

    func memberFailed(_ error: any Error, wasCancelled: Bool) {
        if wasCancelled && error is CancellationError { return }
        let isFirst: Bool = firstError.withLock { first in
            guard first == nil else { return false }
            first = error
            return true
        }
        if isFirst { cco_group_cancel(raw) } else { Coroutine.report(error) }
    }
}
