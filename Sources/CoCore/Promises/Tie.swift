import CCoCore

/// A chained promise's wait for a promise that it follows.
@usableFromInline
final class Tie {
    /// How the chained promise bears on the other.
    @usableFromInline
    enum Interest {
        /// It is a waiter, and if it leaves last it cancels.
        case waits
        /// The same, but it counts only while it has a waiter itself. Its callback runs even after it has left.
        case relays
        /// It is a waiter, and if it leaves last it cancels only if there is work to stop.
        case races
        /// It is a waiter that never cancels.
        case shields
    }

    /// How callbacks reach the promise that they wait on. It is empty while that is pending, or they would keep it
    /// alive; once it is settled it holds it, since a callback that is put off may outlive every other reference.
    final class Loan {
        @exclusivity(unchecked) var core: PromiseCore?
    }

    let interest: Interest
    /// The other promise is held while the chained one has a handle, and only remembered after that, since a weak
    /// reference slows every later use of its object. The chained promise's lock guards both until that is settled.
    @exclusivity(unchecked) private var held: (promise: AnyObject, core: PromiseCore)?
    @exclusivity(unchecked) private weak var remembered: PromiseCore?
    private let observer: OpaquePointer = cco_observer_create()
    /// Cleared when it is called, which breaks a cycle: `done` holds the chained promise's core, and that holds the tie.
    @exclusivity(unchecked) private var callback: (loan: Loan, done: (PromiseCore?) -> Void)?

    fileprivate init(to upstream: PromiseCore, heldBy promise: AnyObject, _ interest: Interest) {
        held = (promise, upstream)
        self.interest = interest
    }

    deinit {
        cco_observer_release(observer)
    }

    var upstream: PromiseCore? { held?.core ?? remembered }

    /// Whether there is anything to untie.
    var isBinding: Bool { upstream?.isPending ?? false }

    fileprivate func start(on upstream: PromiseCore, _ done: consuming @escaping (PromiseCore?) -> Void) {
        callback = (upstream.lend(), done)
        cco_observer_start(
            observer, cco_case(CCO_CASE_LATCH, upstream.latch),
            { context, status in
                let (loan, done) = Unmanaged<Tie>.fromOpaque(context).takeRetainedValue().callback.take()
                    .unsafelyUnwrapped
                done(status.succeeded ? loan.core : nil)
            }, Unmanaged.passRetained(self).toOpaque())
    }

    /// Returns what it held, to be released after the unlock.
    fileprivate func loosen() -> AnyObject? {
        guard let (promise, core) = held.take() else { return nil }
        remembered = core
        return promise
    }

    /// Once the chained promise is settled. `stragglers` is given if it has failed.
    func untie(for stragglers: Stragglers?) {
        defer { _ = held.take() }
        guard let upstream else { return }
        if interest != .relays {
            cco_observer_cancel(observer)
            upstream.removeWaiter(cancels: false)
        }
        if interest == .shields || (interest == .races && !upstream.hasWork) { return }
        upstream.fail(.cancellation, unlessAwaited: true, for: stragglers)
    }
}

extension PromiseCore {
    /// Makes this promise wait for `source`. `done` gets that once it is settled, or nil if it is released while
    /// pending or this promise has given up on it.
    @inlinable @inline(__always)
    final func follow<Upstream>(
        _ source: Promise<Upstream>, _ interest: Tie.Interest, _ done: @escaping (PromiseState<Upstream>?) -> Void
    ) {
        follow(source.state, heldBy: source, interest) {
            done($0.map { unsafeDowncast($0, to: PromiseState<Upstream>.self) })
        }
    }

    @usableFromInline
    final func follow(
        _ upstream: PromiseCore, heldBy source: AnyObject, _ interest: Tie.Interest,
        _ done: consuming @escaping (PromiseCore?) -> Void
    ) {
        let tie: Tie = Tie(to: upstream, heldBy: source, interest)
        if interest != .relays { upstream.addWaiter() }
        let isTied: Bool = locked {
            guard !isSettled else { return false }
            if !hasHandle { _ = tie.loosen() }  // the caller has it too
            linked().ties.append(tie)
            return true
        }
        if !isTied { tie.untie(for: nil) }
        tie.start(on: upstream, consume done)
        withExtendedLifetime(source) {}
    }

    /// If `upstream`, which is settled, has failed, fails in the same way, takes over the duty to report, and returns true.
    @usableFromInline
    final func passOnFailure(of upstream: PromiseCore, isSeen: Bool = false) -> Bool {
        guard upstream.hasFailed, var failure = upstream.peekFailure() else { return false }
        failure.isSeen = failure.isSeen || isSeen
        if fail(failure) || isSeen { _ = upstream.takeFailure() }
        return true
    }

    /// Nobody can await this promise any more, so it no longer keeps what it follows alive.
    @usableFromInline
    final func handleWasReleased() {
        var released: [AnyObject] = locked {
            hasHandle = false
            return links?.ties.compactMap { $0.loosen() } ?? []
        }
        guard !released.isEmpty else { return }
        callOutside { released = [] }  // which unwinds a long chain in a loop
    }

    fileprivate func lend() -> Tie.Loan {
        locked {
            let lent: Tie.Loan = links?.loan ?? Tie.Loan()
            if isSettled {
                lent.core = self
            } else {
                linked().loan = lent
            }
            return lent
        }
    }

    /// Whether cancelling it would stop anything, here or in the promises that it follows.
    fileprivate var hasWork: Bool {
        var unvisited: [PromiseCore] = [self]
        var visited: Set<ObjectIdentifier> = []
        while let core = unvisited.popLast() {
            guard visited.insert(ObjectIdentifier(core)).inserted else { continue }
            let hasOwn: Bool = core.locked {
                unvisited += core.links?.ties.filter { $0.interest != .shields }.compactMap(\.upstream) ?? []
                return core.producer != nil || core.blocking != .none || core.links?.cancelHandlers.isEmpty == false
            }
            if hasOwn { return true }
        }
        return false
    }
}
