import CCoCore

/// Suspends the calling coroutine until the promise is settled. Cancelling the last waiter cancels the promise.
@inlinable
public func co_await<T>(_ promise: Promise<T>) throws -> T {
    try promise.await()
}

/// Suspends the calling coroutine until it receives an element. If it is cancelled, it has taken none.
public func co_await<T>(_ channel: Chan<T>) throws -> sending T {
    handedOver(try noteAwait { try channel.receive() })
}

/// Suspends the calling coroutine until both are fulfilled. The first failure is thrown. That, or cancelling the
/// caller, cancels each of the rest that has no other waiter.
public func co_await<A, B>(_ a: Promise<A>, _ b: Promise<B>) throws -> (A, B) {
    try awaitAll([a.state, b.state])
    return (a.state.settledValue, b.state.settledValue)
}

/// Suspends the calling coroutine until all three are fulfilled. The first failure is thrown. That, or cancelling the
/// caller, cancels each of the rest that has no other waiter.
public func co_await<A, B, C>(_ a: Promise<A>, _ b: Promise<B>, _ c: Promise<C>) throws -> (A, B, C) {
    try awaitAll([a.state, b.state, c.state])
    return (a.state.settledValue, b.state.settledValue, c.state.settledValue)
}

/// Suspends the calling coroutine until all four are fulfilled. The first failure is thrown. That, or cancelling the
/// caller, cancels each of the rest that has no other waiter.
public func co_await<A, B, C, D>(
    _ a: Promise<A>, _ b: Promise<B>, _ c: Promise<C>, _ d: Promise<D>
) throws -> (A, B, C, D) {
    try awaitAll([a.state, b.state, c.state, d.state])
    return (a.state.settledValue, b.state.settledValue, c.state.settledValue, d.state.settledValue)
}

/// Suspends the calling coroutine until all are settled, and returns how each ended, in the order given.
/// Cancelling the caller cancels each that has no other waiter.
public func co_batch_await<T>(_ promises: [Promise<T>]) throws -> [Result<T, any Error>] {
    try asWaiter(on: promises.map(\.state)) {
        try cco_checkpoint().check()
        for promise in promises { try promise.state.wait() }
    }
    return promises.map(\.state.outcome)
}

/// What the calling coroutine's last await threw, or nil if it succeeded. It pairs with `try?`.
public func co_getError() -> (any Error)? {
    Coroutine.existingLocals?.lastError
}

/// Records how an await ended, for `co_getError`.
@inlinable @inline(__always)
func noteAwait<T>(_ body: () throws -> T) throws -> T {
    do {
        let value: T = try body()
        clearLastError()
        return value
    } catch {
        setLastError(error)
        throw error
    }
}

@usableFromInline
func clearLastError() {
    Coroutine.withExistingLocals { $0.lastError = nil }
}

@usableFromInline
func setLastError(_ error: any Error) {
    Coroutine.current?.locals.lastError = error
}

/// Counts as a waiter on all of them at once. If `body` gives up, other than for being unable to wait, it cancels.
private func asWaiter(on cores: [PromiseCore], _ body: () throws -> Void) throws {
    var cancels: Bool = false
    for core in cores { core.addWaiter() }
    defer {
        for core in cores { core.removeWaiter(cancels: cancels) }
        for core in cores { core.outlastWork() }
    }
    do {
        try noteAwait(body)
    } catch {
        cancels = !(CoError.outsideCoroutine ~= error)
        throw error
    }
}

private func awaitAll(_ cores: [PromiseCore]) throws {
    try asWaiter(on: cores) {
        var pending: [PromiseCore] = cores
        while !pending.isEmpty {
            var chosen: Int = 0
            try cco_select(pending.map { cco_case(CCO_CASE_LATCH, $0.latch) }, pending.count, &chosen).check()
            for core in pending {
                if let failure = core.takeFailure() { throw failure.error }
            }
            pending.remove(at: chosen)
        }
    }
}
