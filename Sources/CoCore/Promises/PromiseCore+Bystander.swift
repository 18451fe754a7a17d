import CCoCore

/// For a layer whose waiters never cancel what they wait on.
extension PromiseCore {
    /// Its error, if it has failed. Reading it here does not count as handling it.
    package final var unhandledError: (any Error)? { peekFailure()?.error }

    /// Returns at once if it is settled, even to a cancelled caller. Giving up the wait leaves it pending.
    package final func waitAsBystander() throws {
        if isPending { try cco_latch_wait(latch).check() }
    }
}
