import CCoCore

/// A sequence whose values a body pushes with `yield`, from any depth, and a consumer pulls one at a time.
///
/// Nothing runs before it is asked for. It has its own cancellation and timeouts. Cancelling or releasing it makes its
/// `yield` throw, so its `defer`s run. They may wait under `co_shield`, and its groups wait for their members, if
/// whoever released it can wait. A step that does not wait never suspends its consumer.
/// One that is made with ``init(pulling:cleanUp:)`` has no body, and outlives its consumer's deadlines.
public final class Generator<Element>: Sequence {
    /// Pulls until the generator ends or the consumer is cancelled.
    public struct Iterator: IteratorProtocol {
        @usableFromInline let generator: Generator
        /// A copy, since loading it after each switch would hold up the next.
        @usableFromInline let raw: OpaquePointer

        @inlinable
        init(_ generator: Generator) {
            self.generator = generator
            raw = generator.raw
        }

        /// The next value. Nil at the end; and after an error or a cancellation, which is left pending for the next
        /// suspending call to throw.
        @inlinable
        public mutating func next() -> Element? {
            do {
                return try generator.next(through: raw)
            } catch {
                Coroutine.endLoop(with: error)
                return nil
            }
        }
    }

    /// What takes its steps.
    @usableFromInline
    enum Steps {
        case local(GeneratorCore)
        case remote(GeneratorCore, RemoteSteps)
        case pulled(PulledSteps<Element>)
    }

    /// These three repeat what `steps` says, in the form that is quickest for a step.
    @usableFromInline let raw: OpaquePointer
    @usableFromInline let isLocal: Bool
    @usableFromInline let unretainedPulled: Unmanaged<PulledSteps<Element>>?
    @usableFromInline let steps: Steps

    init(
        on scheduler: (any CoroutineScheduler)?, stackSize: Int?, site: cco_site,
        _ body: @escaping (Yield<Element>) throws -> Void
    ) {
        let core: GeneratorCore = GeneratorCore(stackSize: stackSize, site: site, body)
        raw = core.raw
        isLocal = scheduler == nil
        unretainedPulled = nil
        steps = scheduler.map { .remote(core, RemoteSteps($0, core)) } ?? .local(core)
    }

    @inlinable
    init(_ pulled: PulledSteps<Element>) {
        raw = pulled.raw
        isLocal = false
        unretainedPulled = .passUnretained(pulled)
        steps = .pulled(pulled)
    }

    /// Creates a generator with no stack of its own, which calls `pull` in its consumer for each value.
    ///
    /// It ends when `pull` returns nil or throws, unless that is for the consumer's cancellation or deadline, or is
    /// ``CoError/outsideCoroutine``: then the next ``next()`` calls it again. So keep what `pull` has gathered outside
    /// it, and a timeout loses nothing. Cancelling the generator cancels a `pull` that is running. Any code may call it.
    /// - Parameters:
    ///   - pull: Gives the next value, and may suspend.
    ///   - cleanUp: Called once, as if outside a coroutine, when the generator has ended, been cancelled or been
    ///     released. It is never called during a `pull`.
    @inlinable
    public convenience init(pulling pull: @escaping () throws -> Element?, cleanUp: (() -> Void)? = nil) {
        self.init(PulledSteps(pull, cleanUp: cleanUp.map(maskingCalls)))
    }

    /// The same for a source that reads ahead. `atHand` is asked first, and must neither wait nor hold a resource.
    @inlinable
    package convenience init(pulling pull: @escaping () throws -> Element?, atHand: @escaping () -> Element?) {
        self.init(PulledSteps(pull, atHand: atHand, cleanUp: nil))
    }

    /// The same for a source that gives many values at once, which then cost no call each. Empty batches are skipped.
    @inlinable
    package convenience init(pullingBatches pull: @escaping () throws -> [Element]?, cleanUp: (() -> Void)? = nil) {
        let store: (consuming [Element], inout [Element]) -> Void = { batch, stock in
            stock = batch
            stock.reverse()
        }
        self.init(PulledSteps(pull, store: store, cleanUp: cleanUp.map(maskingCalls)))
    }

    deinit {
        switch steps {
        case .local(let core): core.unwind()
        case .remote(_, let remote): remote.cancel()
        case .pulled: break
        }
    }

    private var pulled: PullCore? { unretainedPulled?.takeUnretainedValue() }

    private var core: GeneratorCore? {
        switch steps {
        case .local(let core), .remote(let core, _): core
        case .pulled: nil
        }
    }

    /// Runs the body to its next `yield`. At the end it rethrows the body's error once, and then returns nil.
    ///
    /// Any code may call it, but the body can wait only if the caller is a coroutine. If that is cancelled while the body
    /// waits, the generator is cancelled (see ``isCancelled``), and this returns once the body yields or ends. Later
    /// calls then throw ``CoError/abandoned``. A call made while a step is running throws ``CoError/misuse``.
    @inlinable
    public func next() throws -> Element? {
        try next(through: raw)
    }

    /// The same as ``next()``, and `co_getYieldParam()` gives the body `param` during this step.
    public func next(with param: Any?) throws -> Element? {
        guard let core else { return try next() }
        let outer: Any? = core.parameter  // not nil only in a re-entrant call, which must not disturb the real one
        core.parameter = param
        defer { core.parameter = outer }
        return try next()
    }

    /// Up to `count` values, as by ``next()``. After an error or cancellation midway it returns those that it has, and
    /// the next call throws. A negative count throws ``CoError/misuse``.
    public func take(_ count: Int) throws -> [Element] {
        try gather(count, next: next) { error in
            // The body's error comes only once, so it is kept. The others come again by themselves.
            guard !(error is CancellationError && co_isCancelled()) && isFinished else { return }
            core?.failure = error
            pulled?.failure = error
        }
    }

    /// Makes the body's `yield` and waits throw. A body that is at a `yield` unwinds at once, and the calling
    /// coroutine waits if that does. ``next()`` returns nil from then on.
    public func cancel() {
        switch steps {
        case .local(let core): withExtendedLifetime(core) { cco_generator_cancel_and_unwind(raw) }
        case .remote(_, let remote): remote.cancel()
        case .pulled(let pulled): pulled.cancel()
        }
    }

    /// Whether it has no more values to give, even if that is because it ``isCancelled``.
    public var isFinished: Bool { pulled?.isFinished ?? cco_generator_is_finished(raw) }

    /// Whether it was cancelled: by ``cancel()``, or by its consumer's cancellation or deadline while its body waited.
    public var isCancelled: Bool { pulled?.isCancelled ?? cco_generator_is_cancelled(raw) }

    /// Calls `body` with each value that is left. Unlike a `for` loop it throws the generator's error, wherever it is.
    @inlinable
    public func forEach(_ body: (Element) throws -> Void) throws {
        while let element = try next() { try body(element) }
    }

    /// For a `for` loop, which goes on from where the last value was taken.
    @inlinable
    public func makeIterator() -> Iterator {
        Iterator(self)
    }

    @inlinable @inline(__always)
    func next(through raw: OpaquePointer) throws -> Element? {
        _fastPath(isLocal) ? try step(raw) : try stepIndirectly()
    }

    @inlinable @inline(__always)
    func step(_ raw: OpaquePointer) throws -> Element? {
        defer { withExtendedLifetime(self) {} }
        let step: UInt = cco_generator_jump_in(raw)
        if _fastPath(step >= CCO_FIRST_ADDRESS) {
            return UnsafePointer<Element>(bitPattern: step).unsafelyUnwrapped.pointee
        }
        try endStep(step)
        return nil
    }

    @usableFromInline
    func endStep(_ step: UInt) throws {
        try core?.endStep(step)
    }

    /// Out of line, so that it takes no registers from a local step; inlinable, so that it is still specialised.
    @inlinable @inline(never)
    func stepIndirectly() throws -> Element? {
        defer { withExtendedLifetime(self) {} }
        if let unretainedPulled { return try unretainedPulled._withUnsafeGuaranteedRef { try $0.next() } }
        guard case .remote(_, let remote) = steps else { return try step(raw) }
        return try remote.perform { try step(raw) }
    }
}

@usableFromInline
func maskingCalls(to action: @escaping () -> Void) -> () -> Void {
    { outsideCoroutine(action) }
}

/// Creates a generator whose body gets a `yield` that is checked at compile time. Any code may call it.
///
/// The body runs on its consumer's thread, and needs no coroutine or scheduler around it.
public func co_sequence<T>(
    _ type: T.Type, stackSize: Int? = nil, file: StaticString = #fileID, line: UInt = #line,
    _ body: @escaping (Yield<T>) throws -> Void
) -> Generator<T> {
    Generator(on: nil, stackSize: stackSize, site: cco_site(file, line), body)
}

/// Creates a generator whose body calls the global `yield`, as in coobjc. Any code may call it.
///
/// The body runs on its consumer's thread, and needs no coroutine or scheduler around it.
public func co_sequence<T>(
    _ type: T.Type, stackSize: Int? = nil, file: StaticString = #fileID, line: UInt = #line,
    _ body: @escaping () throws -> Void
) -> Generator<T> {
    Generator(on: nil, stackSize: stackSize, site: cco_site(file, line)) { _ in try body() }
}

/// Creates a generator, with a checked `yield`, each of whose steps runs on `scheduler` while the consuming coroutine
/// waits. Any code may call it.
public func co_sequence<T: Sendable>(
    _ type: T.Type, on scheduler: any CoroutineScheduler, stackSize: Int? = nil, file: StaticString = #fileID,
    line: UInt = #line, _ body: sending @escaping (Yield<T>) throws -> Void
) -> Generator<T> {
    Generator(on: scheduler, stackSize: stackSize, site: cco_site(file, line), body)
}

/// Creates a generator, with the global `yield`, each of whose steps runs on `scheduler` while the consuming coroutine
/// waits. Any code may call it.
public func co_sequence<T: Sendable>(
    _ type: T.Type, on scheduler: any CoroutineScheduler, stackSize: Int? = nil, file: StaticString = #fileID,
    line: UInt = #line, _ body: sending @escaping () throws -> Void
) -> Generator<T> {
    Generator(on: scheduler, stackSize: stackSize, site: cco_site(file, line)) { _ in try body() }
}
