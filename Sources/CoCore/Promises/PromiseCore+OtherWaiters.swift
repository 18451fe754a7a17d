import CCoCore

extension PromiseCore {
    /// As `wait()`, for the current Task.
    @usableFromInline
    nonisolated(nonsending) final func waitInTask() async throws {
        if cco_task_must_yield() { await Task.yield() }
        if !isPending && !hasFailed && !Task.isCancelled && Observer.mayBeSkipped { return }
        addWaiter()
        let status: cco_status = await Observer.wait(for: cco_case(CCO_CASE_LATCH, latch))
        removeWaiter(cancels: status == CCO_CANCELLED)
        let work: PromiseCore? = workToOutlast
        if let work {
            await withUnsafeContinuation { ended in work.whenComplete { ended.resume() } }
        }
        if work !== self { try status.check() }
    }
}

/// For a layer whose waiters never cancel what they wait on.
extension PromiseCore {
    /// Its error, if it has failed. Reading it here does not count as handling it.
    package final var unhandledError: (any Error)? { peekFailure()?.error }

    /// Returns at once if it is settled, even to a cancelled caller. Giving up the wait leaves it pending.
    package final func waitAsBystander() throws {
        if isPending { try cco_latch_wait(latch).check() }
    }
}
