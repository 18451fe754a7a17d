import CCoCore

/// Launches coroutines that `co_group` waits for.
public struct CoGroup: Sendable {
    let core: GroupCore

    /// Launches a member, suspending the calling coroutine while the group's limit of them are running.
    ///
    /// If it is cancelled, nothing is launched. After the group's end it throws ``CoError/misuse``. `name` and
    /// `stackSize` are as for `co_launch`.
    public func launch(
        name: String? = nil, stackSize: Int? = nil, file: StaticString = #fileID, line: UInt = #line,
        _ body: sending @escaping () throws -> Void
    ) throws {
        try core.launch(
            Launch(stackSize: stackSize, file: file, line: line), .member(body, .passUnretained(core)), name: name)
    }

    /// The same for one of many members that share `body`, so that none needs a closure of its own. The caller keeps
    /// that alive until the group has ended.
    @usableFromInline
    func launch(at place: UnsafeMutableRawPointer, file: StaticString, line: UInt, _ body: SharedBody) throws {
        try core.launch(Launch(file: file, line: line), .memberAt(place, .passUnretained(body), .passUnretained(core)))
    }

    /// Launches a member as ``launch(name:stackSize:file:line:_:)`` does, and returns a promise of its result.
    ///
    /// Its failure cancels the group at once, whichever promise is being awaited, and the group throws it. Cancelling the
    /// promise cancels this member alone.
    public func async<T>(
        name: String? = nil, file: StaticString = #fileID, line: UInt = #line,
        _ body: sending @escaping () throws -> sending T
    ) throws -> Promise<T> {
        let promise: Promise<T> = Promise()
        let state: PromiseState<T> = promise.state
        try core.launch(
            Launch(file: file, line: line),
            .managed { [core] coroutine, refusal in
                do {
                    if let refusal { throw refusal }
                    state.fulfill(try handingOn(body))
                } catch  where coroutine.isOwnCancellation(error) {
                    state.cancel()
                } catch {
                    // Before the group is cancelled, or the promise's last waiter would leave and cancel it.
                    core.memberFailed(error, wasCancelled: false) { state.reject(error, isSeen: true) }
                }
            }, name: name, producing: state)
        return promise
    }
}

/// The code of many members, each of which is given a place of its own.
@usableFromInline
package final class SharedBody {
    let call: (UnsafeMutableRawPointer) throws -> Void

    @usableFromInline
    init(_ call: @escaping (UnsafeMutableRawPointer) throws -> Void) {
        self.call = call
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
package final class GroupCore: @unchecked Sendable {
    private struct Errors {
        /// The one that is thrown.
        var first: (any Error)?
        /// That one, and the reported ones that a promise can throw again, by their boxes.
        var known: [UInt: any Error] = [:]
    }

    let raw: OpaquePointer
    let scheduler: OpaquePointer?
    private let handle: SchedulerHandle?
    private let errors: Guarded<Errors> = Guarded(Errors())

    /// The caller is inside the group from here on, and must call `run` next.
    init(on scheduler: (any CoroutineScheduler)?, limit: Int?) throws {
        if let limit, limit < 1 { throw CoError.misuse.because("a limit must be at least 1, but is \(limit)") }
        try cco_checkpoint().check()
        handle = scheduler.map(SchedulerHandle.init)
        // A generator can outlive its consumer's scheduler, so there each launch takes the one at hand.
        self.scheduler = handle?.raw ?? (cco_generator_current() == nil ? cco_scheduler_current() : nil)
        raw = cco_group_enter(limit ?? 0)
    }

    deinit {
        cco_group_release(raw)
    }

    /// Waits for a place, and launches a member in it.
    @inline(__always)
    func launch(
        _ launch: Launch, _ body: consuming Coroutine.Body, name: String? = nil, producing promise: PromiseCore? = nil
    ) throws {
        try cco_group_admit(raw).check()
        var launch: Launch = launch
        launch.options.group = raw
        let member: OpaquePointer = launch.create(name: name, consume body)
        promise?.producer = member
        launch.start(member, onEngine: scheduler)
    }

    func run<T>(_ body: () throws -> T) throws -> T {
        let outcome: Result<T, any Error> = Result { try handingOn(body) }
        if case .failure(let error) = outcome { memberFailed(error, wasCancelled: cco_is_cancelled()) }
        let ending: cco_status = cco_group_leave(raw)
        if !ending.succeeded {
            // If it could not wait, its members still need it.
            Observer().start(cco_case(CCO_CASE_LATCH, cco_group_emptied(raw))) { _ in withExtendedLifetime(self) {} }
        }
        if let error = errors.withLock({ $0.first }) { throw error }
        try ending.check()
        return try outcome.get()
    }

    /// `publish` is called once the error has its place in the order, and before it cancels the group.
    func memberFailed(_ error: any Error, wasCancelled: Bool, publish: (() -> Void)? = nil) {
        if wasCancelled && error is CancellationError { return }
        let box: UInt = address(ofBox: error)
        let isFirst: Bool? = errors.withLock { errors in
            // Whoever awaits a member's promise throws that member's error again, which is no second failure.
            guard errors.known[box] == nil else { return nil }
            let isFirst: Bool = errors.first == nil
            if isFirst { errors.first = error }
            if isFirst || publish != nil { errors.known[box] = error }
            return isFirst
        }
        publish?()
        guard let isFirst else { return }
        if isFirst { cco_group_cancel(raw) } else { Coroutine.reportOvertaken(error) }
    }
}

/// Each `throw` of a new value puts it in a box, which rethrowing keeps. The box's address is read from memory, since
/// passing the error alone to a generic function would open it and pass the value instead.
private func address(ofBox error: any Error) -> UInt {
    withUnsafeBytes(of: Optional<any Error>.some(error)) { $0.load(as: UInt.self) }
}
