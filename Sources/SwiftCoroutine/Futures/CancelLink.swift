/// Carries a future's `cancel` up its chain, whatever the types of the values on the way.
/// Sendable because `route` has a lock.
final class CancelLink: @unchecked Sendable {
    private struct Route {
        /// Weak, so that a chain is no cycle and releasing a long one does not recurse.
        weak var upstream: CancelLink?
        /// Returns false if the future had settled first.
        var interrupt: () -> Bool
    }

    private let state: PromiseCore
    private let route: Guarded<Route>

    init(_ state: PromiseCore, interrupt: @escaping () -> Bool) {
        self.state = state
        route = Guarded(Route(upstream: nil, interrupt: interrupt))
    }

    func follow(_ upstream: CancelLink) {
        route.withLock { $0.upstream = upstream }
    }

    /// For a future that only its source may settle. `stop` must lead the source to do so.
    func cancel(by stop: @escaping () -> Void) {
        route.withLock {
            $0.interrupt = {
                stop()
                return true
            }
        }
    }

    /// Tries again when the root settles under it, since a `flatMap` may then have gone on to its second stage.
    func cancelRoot() {
        while state.isPending {
            let interrupt: () -> Bool = pendingRoot.route.withLock { $0.interrupt }
            if interrupt() { return }
        }
    }

    private var pendingRoot: CancelLink {
        var root: CancelLink = self
        var seen: Set<ObjectIdentifier> = []  // a `flatMap` can be made to wait for itself
        while let next = root.route.withLock({ $0.upstream }), next.state.isPending,
            seen.insert(ObjectIdentifier(next)).inserted
        {
            root = next
        }
        return root
    }
}
