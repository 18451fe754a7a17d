import CCoCore

/// The one way in which a coroutine is started. It is inlined and holds no reference, so the options that a launch
/// leaves out cost nothing.
@usableFromInline
package struct Launch {
    @usableFromInline
    package enum Timing {
        case later
        /// If the caller is already on the scheduler.
        case atOnce
        /// On the given scheduler even under `co_simulate`, for a service that outlives its caller.
        case unsimulated
    }

    @usableFromInline var options: cco_launch_options
    @usableFromInline let timing: Timing

    /// A coroutine has no parent if it has a scope or `isDetached` is set.
    @inlinable @inline(__always)
    package init(
        isDetached: Bool = false, timing: Timing = .later, stackSize: Int? = nil,
        file: StaticString = #fileID, line: UInt = #line
    ) {
        options = cco_launch_options(
            entry: Coroutine.entry, context: nil, site: cco_site(file, line), stack_size: engineStackSize(stackSize),
            group: nil, mailbox: nil, detached: isDetached, shielded: false)
        self.timing = timing
    }

    @discardableResult @inlinable @inline(__always)
    package func start(
        on scheduler: (any CoroutineScheduler)?, in scope: CoScope? = nil, name: String? = nil,
        _ body: consuming Coroutine.Body
    ) -> Coroutine {
        let handle: SchedulerHandle? = .of(scheduler)
        defer { withExtendedLifetime(handle) {} }
        let raw: OpaquePointer = create(name: name, hasScope: scope != nil, consume body)
        let coroutine: Coroutine = Coroutine(adopting: raw)
        scope?.adopt(coroutine)  // first, so that a cancelled scope keeps the body from running
        start(raw, onEngine: handle?.raw)
        return coroutine
    }

    @inlinable @inline(__always)
    package func promise<T>(
        on scheduler: (any CoroutineScheduler)?, in scope: CoScope? = nil, name: String? = nil,
        _ body: consuming @escaping () throws -> T
    ) -> Promise<T> {
        let handle: SchedulerHandle? = .of(scheduler)
        defer { withExtendedLifetime(handle) {} }
        let state: PromiseState<T> = PromiseState(work: consume body)
        let raw: OpaquePointer = create(name: name, hasScope: scope != nil, .bare { state.produce(in: $0, after: $1) })
        state.producer = raw
        scope?.adopt(Coroutine(adopting: raw))
        start(raw, onEngine: handle?.raw)
        return Promise(state: state, isChained: false)
    }

    /// The first half of a launch. The coroutine gets a handle only if someone asks for one.
    @inlinable @inline(__always)
    package func create(name: String? = nil, hasScope: Bool = false, _ body: consuming Coroutine.Body) -> OpaquePointer
    {
        var options: cco_launch_options = options
        if hasScope { options.detached = true }
        let raw: OpaquePointer =
            if let name { Self.create(&options, name: name) } else { cco_coroutine_create(&options, nil) }
        Coroutine.room(of: raw).initialize(to: consume body)
        return raw
    }

    @usableFromInline
    static func create(_ options: UnsafePointer<cco_launch_options>, name: String) -> OpaquePointer {
        cco_coroutine_create(options, name)
    }

    /// The second half.
    @inlinable @inline(__always)
    package func start(_ created: OpaquePointer, onEngine scheduler: OpaquePointer?) {
        let start: cco_start =
            switch timing {
            case .later: CCO_START_LATER
            case .atOnce: CCO_START_AT_ONCE
            case .unsimulated: CCO_START_UNSIMULATED
            }
        cco_coroutine_start(created, scheduler, start)
    }
}
