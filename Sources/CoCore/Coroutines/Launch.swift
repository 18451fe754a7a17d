import CCoCore
import Dispatch

/// Launches a coroutine. Any code may call it, and it never runs the body itself unless the scheduler runs tasks inline.
///
/// A coroutine that is cancelled before it starts never runs its body. What the body throws goes to
/// ``Coroutine/onUnhandledError``.
/// - Parameters:
///   - scheduler: Where it runs. By default that is the calling coroutine's scheduler, else the main queue or the
///     program's own queue if the caller is on one, else ``CoPool/shared``.
///   - scope: What cancels it. By default it is a child of the calling coroutine, and is cancelled with that.
///   - name: Shown in dumps and error messages.
///   - stackSize: In bytes, rounded up to a power of two of at least 64 KiB. The default is 1 MiB.
///   - file: The launch site's file.
///   - line: The launch site's line.
///   - body: The code to run.
/// - Returns: A handle to cancel or join it.
@discardableResult @inlinable @inline(__always)
public func co_launch(
    on scheduler: (any CoroutineScheduler)? = nil, in scope: CoScope? = nil, name: String? = nil,
    stackSize: Int? = nil, file: StaticString = #fileID, line: UInt = #line,
    _ body: sending @escaping () throws -> Void
) -> Coroutine {
    launch(on: .of(scheduler), in: scope, name: name, stackSize: stackSize, file: file, line: line, body)
}

@usableFromInline
func launch(
    on scheduler: SchedulerHandle?, in scope: CoScope?, name: String?, stackSize: Int?, file: StaticString, line: UInt,
    _ body: consuming @escaping () throws -> Void
) -> Coroutine {
    defer { withExtendedLifetime(scheduler) {} }
    return Launch(scope: scope, name: name, stackSize: stackSize, file: file, line: line)
        .start(onEngine: scheduler?.raw, .plain(consume body))
}

/// Launches a coroutine as `co_launch` does, and returns a promise of what its body returns or throws.
///
/// Any code may call it. Cancelling the promise cancels the coroutine, and a coroutine that ends by being cancelled
/// cancels the promise.
@inlinable @inline(__always)
public func co_async<T>(
    on scheduler: (any CoroutineScheduler)? = nil, in scope: CoScope? = nil, name: String? = nil,
    stackSize: Int? = nil, file: StaticString = #fileID, line: UInt = #line,
    _ body: sending @escaping () throws -> sending T
) -> Promise<T> {
    let promise: Promise<T> = Promise()
    launch(
        producing: promise.state, on: .of(scheduler), in: scope, name: name, stackSize: stackSize, file: file,
        line: line, promise.state.body(running: body))
    return promise
}

@usableFromInline
func launch(
    producing core: PromiseCore, on scheduler: SchedulerHandle?, in scope: CoScope?, name: String?, stackSize: Int?,
    file: StaticString, line: UInt, _ body: consuming @escaping (OpaquePointer, cco_status) -> Void
) {
    defer { withExtendedLifetime(scheduler) {} }
    Launch(scope: scope, name: name, stackSize: stackSize, file: file, line: line)
        .start(onEngine: scheduler?.raw, producing: core, .bare(consume body))
}

/// Launches a coroutine on the main queue, as `co_launch` does. Any code may call it.
@discardableResult
public func co_launch_onmain(
    in scope: CoScope? = nil, name: String? = nil, stackSize: Int? = nil, file: StaticString = #fileID,
    line: UInt = #line, _ body: @MainActor @escaping () throws -> Void
) -> Coroutine {
    Launch(scope: scope, name: name, stackSize: stackSize, file: file, line: line)
        .start(on: DispatchQueue.main, .plain(withoutMainActor(body)))
}

/// Takes the calling coroutine to the main queue, runs `body` there and comes back. A cancelled caller does not go.
public func co_onmain<T: Sendable>(_ body: @MainActor () throws -> T) throws -> T {
    try withoutActuallyEscaping(body) { body in
        try SchedulerHandle(DispatchQueue.main).visit(withoutMainActor(body))
    }
}

/// For a closure that will be called on the main queue, which is the main actor's executor.
private func withoutMainActor<T>(_ body: @MainActor @escaping () throws -> T) -> () throws -> T {
    unsafeBitCast(body, to: (() throws -> T).self)
}

/// The one way in which a coroutine is started.
package struct Launch {
    package enum Timing {
        case later
        /// If the caller is already on the scheduler.
        case atOnce
        /// On the given scheduler even under `co_simulate`, for a service that outlives its caller.
        case unsimulated
    }

    private let scope: CoScope?
    private let name: String?
    private let timing: cco_start
    private let site: cco_site
    private let stackSize: Int
    private let isDetached: Bool
    /// Makes it an actor.
    var mailbox: OpaquePointer?
    /// Its parent's cancellation does not reach it.
    var isShielded: Bool = false

    /// A coroutine has no parent if it has a scope or `isDetached` is set.
    @inline(__always)
    package init(
        scope: CoScope? = nil, isDetached: Bool = false, timing: Timing = .later, name: String? = nil,
        stackSize: Int? = nil, file: StaticString = #fileID, line: UInt = #line
    ) {
        SwiftRuntime.prepare()
        self.scope = scope
        self.name = name
        self.timing = timing == .later ? CCO_START_LATER : timing == .atOnce ? CCO_START_AT_ONCE : CCO_START_UNSIMULATED
        site = cco_site(file, line)
        self.stackSize = engineStackSize(stackSize)
        self.isDetached = isDetached || scope != nil
    }

    @discardableResult @inline(__always)
    package func start(on scheduler: (any CoroutineScheduler)?, _ body: consuming Coroutine.Body) -> Coroutine {
        let handle: SchedulerHandle? = .of(scheduler)
        defer { withExtendedLifetime(handle) {} }
        return start(onEngine: handle?.raw, body)
    }

    @discardableResult @inline(__always)
    func start(onEngine scheduler: OpaquePointer?, _ body: consuming Coroutine.Body) -> Coroutine {
        let coroutine: Coroutine = Coroutine(adopting: create(body))
        scope?.adopt(coroutine)  // first, so that a cancelled scope keeps the body from running
        start(coroutine.raw, onEngine: scheduler)
        return coroutine
    }

    /// On the scheduler at hand, with no parent and no handle. `body` is as for ``Coroutine/Body/bare(_:)``.
    package static func startBare(
        stackSize: Int, file: StaticString = #fileID, line: UInt = #line,
        _ body: consuming @escaping (OpaquePointer, cco_status) -> Void
    ) {
        let launch: Launch = Launch(isDetached: true, stackSize: stackSize, file: file, line: line)
        launch.start(launch.create(.bare(consume body)), onEngine: nil)
    }

    /// The first half of a launch. The coroutine gets a handle only if someone asks for one.
    @inline(__always)
    func create(_ body: consuming Coroutine.Body) -> OpaquePointer {
        Self.create(
            body, name: name, site: site, stackSize: stackSize, mailbox: mailbox, isDetached: isDetached,
            isShielded: isShielded)
    }

    /// The same for a group, which has no use for the rest of a `Launch`.
    @inline(__always)
    static func create(
        _ body: consuming Coroutine.Body, name: String?, site: cco_site, stackSize: Int, group: OpaquePointer? = nil,
        mailbox: OpaquePointer? = nil, isDetached: Bool = false, isShielded: Bool = false
    ) -> OpaquePointer {
        // Made where it is used: a copy, in wide loads, would stall behind the narrow stores that had just filled it.
        var options: cco_launch_options = cco_launch_options(
            entry: { Coroutine.enter(OpaquePointer($0), $1) }, context: nil, site: site, stack_size: stackSize,
            group: group, mailbox: mailbox, detached: isDetached, shielded: isShielded)
        let raw: OpaquePointer =
            name?.withCString { cco_coroutine_create(&options, $0) } ?? cco_coroutine_create(&options, nil)
        Coroutine.room(of: raw).initialize(to: consume body)
        return raw
    }

    @inline(__always)
    func start(_ created: OpaquePointer, onEngine scheduler: OpaquePointer?) {
        cco_coroutine_start(created, scheduler, timing)
    }

    @inline(__always)
    func start(onEngine scheduler: OpaquePointer?, producing core: PromiseCore, _ body: consuming Coroutine.Body) {
        let raw: OpaquePointer = create(body)
        core.setProducer(raw)
        scope?.adopt(Coroutine(adopting: raw))
        start(raw, onEngine: scheduler)
    }

    package func promise<T>(on scheduler: (any CoroutineScheduler)?, _ body: @escaping () throws -> T) -> Promise<T> {
        let promise: Promise<T> = Promise()
        let handle: SchedulerHandle? = .of(scheduler)
        defer { withExtendedLifetime(handle) {} }
        start(onEngine: handle?.raw, producing: promise.state, .bare(promise.state.body(running: body)))
        return promise
    }
}
