import CCoTesting

/// How long the runs of one search wait, in real time, for what has left the simulation.
final class OutsideWorld {
    /// Before a deadlock is declared, for work that is known to be outside.
    private static let knownWait: Duration = .seconds(10)
    /// The same for a wake that nothing has announced, such as one from a thread that was there before the run.
    private static let surpriseWait: Duration = .milliseconds(100)
    /// Before the clock moves on without that work.
    private static let clockWait: Duration = .seconds(2)
    private static let slice: Duration = .microseconds(200)

    /// Work that has once outlasted its wait is taken to be waiting for the simulation, and no longer stops the clock.
    private var stopsClock: Bool = true
    private var allowsSurprises: Bool = true
    private var hasBeenSurprised: Bool = false

    /// For the runs that repeat a failure.
    func expectNoSurprises() {
        allowsSurprises = hasBeenSurprised
    }

    /// Returns whether something has become ready.
    func waitBeforeMovingClock(_ exploration: OpaquePointer, _ run: OpaquePointer) -> Bool {
        guard stopsClock else { return false }
        // Even with no work left, since the last may have ended, and posted its wake, after the run last looked.
        if wait(exploration, upTo: Self.clockWait, while: { cct_run_has_outside_work(run) }) { return true }
        stopsClock = !cct_run_has_outside_work(run)
        return false
    }

    /// Returns whether something has become ready.
    func waitBeforeDeadlock(_ exploration: OpaquePointer, _ run: OpaquePointer) -> Bool {
        let isKnown: () -> Bool = {
            cct_run_has_outside_work(run) || cco_exploration_waits_for_descriptors(exploration)
        }
        if wait(exploration, upTo: Self.knownWait, while: isKnown) { return true }
        let limit: Duration = hasBeenSurprised ? Self.clockWait : Self.surpriseWait
        guard allowsSurprises, wait(exploration, upTo: limit, while: { true }) else { return false }
        hasBeenSurprised = true
        return true
    }

    /// Counts slices, since the clocks that this thread can read are virtual. Work posts its wake before it ends, so
    /// there is one more look after that.
    private func wait(_ exploration: OpaquePointer, upTo limit: Duration, while isPending: () -> Bool) -> Bool {
        var remaining: Duration = limit
        while remaining > .zero, isPending() {
            if cco_exploration_await_news(exploration, Self.slice.engineNanoseconds) { return true }
            remaining -= Self.slice
        }
        return cco_exploration_await_news(exploration, 0)
    }
}
