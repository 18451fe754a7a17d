import CCoCore

/// Work on real threads that a simulation must wait for. Virtual time stands still until this is released.
/// Sendable because the engine does the locking.
package final class SimulationHold: @unchecked Sendable {
    private let held: OpaquePointer

    /// Nil outside a simulation. An exploration takes it only for work that it cannot simulate, and names that `escape`.
    package init?(escape: String? = nil) {
        guard isSimulating, let held: OpaquePointer = cco_simulation_hold(escape) else { return nil }
        self.held = held
        if Exploration.host == nil { warnIfBlockingTask(in: "co_simulate, while it waits for other threads,") }
    }

    deinit {
        cco_simulation_let_go(held)
    }
}

var isSimulating: Bool { cco_simulated_time() >= 0 }
