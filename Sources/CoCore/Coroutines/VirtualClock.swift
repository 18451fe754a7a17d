import CCoCore
import CCoFutex

/// A simulation's time, as Swift's instants.
enum VirtualClock {
    /// Whether `ContinuousClock` and `SuspendingClock` show virtual time inside a simulation. Reading it sees to that.
    static let isSwifts: Bool = cco_redirect_swift_clocks { cco_simulation_read_clock($0, $1.unsafelyUnwrapped) }

    private static let epoch: ContinuousClock.Instant = .now

    /// Real outside a simulation.
    static var now: ContinuousClock.Instant {
        let virtual: Int64 = cco_simulated_time()
        return virtual < 0 || isSwifts ? .now : epoch + .nanoseconds(virtual)
    }
}
