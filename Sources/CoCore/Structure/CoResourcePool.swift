import CCoCore

/// Lends out at most `limit` resources, such as connections, each to one coroutine at a time.
///
/// It makes them when they are needed, and serves its waiters first in, first out. Releasing it closes it.
public final class CoResourcePool<Resource>: Sendable {
    /// A borrower holds a permit from before it takes or makes a resource until it has returned or destroyed it.
    @usableFromInline let permits: CoSemaphore
    /// The most recently used is last. Nil once the pool is closed.
    @usableFromInline let idle: BrieflyLocked<[Resource]?> = BrieflyLocked([])
    private let make: @Sendable () throws -> sending Resource
    private let destroy: @Sendable (Resource) -> Void

    /// Creates a pool with no resources yet. Any code may call it. A limit below 1 stops the program.
    /// - Parameters:
    ///   - limit: The most resources that exist at once.
    ///   - make: Runs in the borrower, under its deadline, and may wait. What it throws goes to that borrower.
    ///   - destroy: Called once for each resource, under `co_shield`, so it may wait if its caller can.
    public init(
        limit: Int, make: @escaping @Sendable () throws -> sending Resource,
        destroy: @escaping @Sendable (Resource) -> Void
    ) {
        guard limit >= 1 else { fatalError("CoResourcePool needs a limit of at least 1, but was given \(limit)") }
        permits = CoSemaphore(limit)
        self.make = make
        self.destroy = destroy
        nameWaits(on: permits.places.raw, send: "a pool's resource", receive: "")
    }

    deinit {
        close()
    }

    /// Suspends the calling coroutine for a resource, and runs `body` with it.
    ///
    /// If `body` throws, or one of its loops is cut short, the resource is destroyed, since its state is unknown. If the
    /// wait is cancelled, it has taken none. Once the pool is closed it throws ``CoError/closed``.
    @inlinable
    public func withResource<T>(_ body: (Resource) throws -> T) throws -> T {
        try permits.withPermit {
            let resource: Resource = try idle.withLock { $0?.popLast() } ?? makeUnlessClosed()
            var isKept: Bool = false
            defer { if !isKept { discard(resource) } }
            let value: T = try handingOn {
                try cco_pending_status().check()  // a loop in `make` may have been cut short
                return try body(resource)
            }
            isKept = idle.withLock { $0?.append(resource) } != nil
            return value
        }
    }

    /// Destroys the idle resources at once, and the others as they come back. Those who wait for one get
    /// ``CoError/closed``. Any code may call it.
    public func close() {
        permits.places.close()
        idle.withLock { $0.take() }?.forEach(discard)
    }

    @usableFromInline
    func makeUnlessClosed() throws -> Resource {
        if permits.places.isClosed { throw CoError.closed }
        return try make()
    }

    @usableFromInline
    func discard(_ resource: Resource) {
        co_shield { destroy(resource) }
    }
}
