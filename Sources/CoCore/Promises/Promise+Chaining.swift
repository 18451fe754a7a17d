extension Promise {
    @inlinable
    static func chained() -> Promise {
        Promise(state: PromiseState(), isChained: true)
    }

    /// A promise that `react` settles once this one is settled.
    @inlinable @inline(__always)
    func derive<Next>(
        _ interest: Tie.Interest, _ react: @escaping (PromiseState<Value>, PromiseState<Next>) -> Void
    ) -> Promise<Next> {
        let next: Promise<Next> = .chained()
        next.state.follow(state, heldBy: self, interest) { [next = next.state] upstream in
            guard let upstream, interest == .relays || next.isPending else { return }
            react(unsafeDowncast(upstream, to: PromiseState<Value>.self), next)
        }
        return next
    }

    /// A promise with the same result, whose cancellation leaves this one alone. Any code may call it.
    public func shielded() -> Promise<Value> {
        derive(.shields) { $1.mirror($0) }
    }

    /// A promise of all the values, in the order given. Any code may call it.
    ///
    /// The first failure fails it. That, or cancelling it, cancels each of the rest that has no other waiter.
    @inlinable
    public static func all(_ promises: [Promise]) -> Promise<[Value]> {
        let all: Promise<[Value]> = .chained()
        let state: PromiseState<[Value]> = all.state
        let gathered: Guarded<(values: [Value?], missing: Int)> = Guarded(
            ([Value?](repeating: nil, count: promises.count), promises.count))
        if promises.isEmpty { state.fulfill([]) }
        for (index, promise) in promises.enumerated() {
            state.follow(promise, .waits) { upstream in
                guard let upstream, !state.passOnFailure(of: upstream) else { return }
                let values: [Value?]? = gathered.withLock {
                    $0.values[index] = .some(upstream.settledValue)
                    $0.missing -= 1
                    return $0.missing == 0 ? $0.values : nil
                }
                if let values { state.fulfill(values.map { $0.unsafelyUnwrapped }) }
            }
        }
        return all
    }

    /// A promise that ends as the first of these to settle does. Any code may call it.
    ///
    /// That, or cancelling it, cancels each of the rest that has work behind it and no other waiter, so a bare
    /// `Promise()` can serve as a stop signal in many races. With no promises it fails with ``CoError/abandoned``.
    public static func race(_ promises: [Promise]) -> Promise<Value> {
        let first: Promise<Value> = .chained()
        let state: PromiseState<Value> = first.state
        if promises.isEmpty { state.reject(CoError.abandoned.because("a race needs at least one promise")) }
        for promise in promises {
            state.follow(promise, .races) { $0.map { state.mirror($0) } }
        }
        return first
    }
}

extension Promise where Value: Sendable {
    /// A promise of what `work` makes of the value. A failure passes by.
    ///
    /// Any code may call it. `work` runs where this promise settles, as if outside a coroutine. Cancelling the result
    /// cancels this promise if it has no other waiter.
    @inlinable @discardableResult
    public func then<U>(_ work: @escaping @Sendable (Value) throws -> U) -> Promise<U> {
        derive(.waits) { upstream, next in
            if !next.passOnFailure(of: upstream) { next.conclude(with: { try work(upstream.settledValue) }) }
        }
    }

    /// A promise that follows the one that `work` makes of the value. A failure passes by.
    ///
    /// Any code may call it. `work` runs where this promise settles, as if outside a coroutine. Cancelling the result
    /// cancels whichever of the two it is waiting for, if that has no other waiter.
    @inlinable @discardableResult
    public func then<U>(_ work: @escaping @Sendable (Value) throws -> Promise<U>) -> Promise<U> {
        derive(.waits) { upstream, next in
            guard !next.passOnFailure(of: upstream) else { return }
            do {
                next.follow(try handingOnOutside { try work(upstream.settledValue) }, .waits) {
                    $0.map { next.mirror($0) }
                }
            } catch {
                next.conclude(throwing: error, wasCancelled: false, origin: nil)
            }
        }
    }

    /// Shows a failure, cancellation included, to `observe`, which counts as handling it, and passes the result on.
    ///
    /// Any code may call it. `observe` runs where this promise settles, as if outside a coroutine. It counts as a waiter
    /// only while its own result has one; cancelling that cancels this promise if it has no other.
    @discardableResult
    public func `catch`(_ observe: @escaping @Sendable (any Error) -> Void) -> Promise<Value> {
        derive(.relays) { upstream, next in
            if let failure = upstream.takeFailure() { observe(failure.error) }
            next.mirror(upstream, isSeen: true)
        }
    }

    /// Turns a failure other than cancellation into what `work` returns or throws.
    ///
    /// Any code may call it. `work` runs where this promise settles, as if outside a coroutine. Cancelling the result
    /// cancels this promise if it has no other waiter.
    @discardableResult
    public func recover(_ work: @escaping @Sendable (any Error) throws -> Value) -> Promise<Value> {
        derive(.waits) { upstream, next in
            guard let error = upstream.peekFailure()?.error, !(error is CancellationError) else {
                return next.mirror(upstream)
            }
            _ = upstream.takeFailure()
            next.conclude(with: { try work(error) })
        }
    }

    /// Runs `work` once, however this promise ends and even if it is released while pending, and passes the result on.
    ///
    /// Any code may call it. `work` runs where this promise settles, as if outside a coroutine. It counts as a waiter
    /// only while its own result has one; cancelling that cancels this promise if it has no other.
    @discardableResult
    public func finally(_ work: @escaping @Sendable () -> Void) -> Promise<Value> {
        let next: Promise<Value> = .chained()
        next.state.follow(self, .relays) { [state = next.state] upstream in
            work()
            if let upstream { state.mirror(upstream) }
        }
        return next
    }
}
