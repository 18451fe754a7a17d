import CCoCore

/// What the library asks of a run of `co_explore`, which lives in CoTesting.
package protocol ExplorationHost: AnyObject {
    /// Takes an error that has nobody to be thrown to.
    func fail(_ error: any Error)

    /// `cco_run_at`, for a caller that is no coroutine.
    func run(at site: cco_site, _ body: cco_body, _ context: UnsafeMutableRawPointer) -> cco_status

    var simulatedNetwork: any SimulatedNetwork { get }
}

/// What the engine holds of a host.
package final class Exploration {
    private let host: any ExplorationHost

    /// The host of the run that the calling code is part of.
    package static var host: (any ExplorationHost)? {
        cco_exploration_host().map { Unmanaged<Exploration>.fromOpaque($0).takeUnretainedValue().host }
    }

    /// The network that the calling code is on, unless that is the real one.
    package static var network: (any SimulatedNetwork)? { host?.simulatedNetwork }

    package init(host: any ExplorationHost) {
        SwiftRuntime.prepare()
        self.host = host
    }

    /// For `cco_simulation_begin`. Not retained.
    package var pointer: UnsafeMutableRawPointer { Unmanaged.passUnretained(self).toOpaque() }
}
