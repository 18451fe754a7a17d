import CCurl
import CoCore

/// Runs a client's transfers. The first one opens the multi handle and starts the coroutine that drives it.
final class CurlEngine: @unchecked Sendable {  // Only the network thread touches the state.
    static let isLibraryReady: Bool = curl_global_init(Int(CURL_GLOBAL_DEFAULT)) == CURLE_OK

    /// Set in an engine that stands in for a client's own during one run of an exploration, and on that run's thread.
    let simulated: SimulatedCurl?

    private var multi: CurlMulti?
    private var driver: Promise<Void>?

    init(simulated: SimulatedCurl? = nil) {
        self.simulated = simulated
    }

    deinit {
        driver?.cancel()
        guard simulated == nil else {
            multi?.close()
            return
        }
        Exploration.network?.releaseUnusedStandIns()
        // Closing a TLS connection writes to it, which is safe from SIGPIPE only on the network thread.
        if let multi: CurlMulti = multi { NetworkThread.pool.scheduleTask { multi.close() } }
    }

    /// This engine, or its stand-in if the caller is in an exploration.
    var forCallingCode: CurlEngine {
        guard let network: any SimulatedNetwork = Exploration.network else { return self }
        return network.standIn(for: self) { CurlEngine(simulated: SimulatedCurl(network)) }
    }

    /// Runs `body` on this engine's thread, as nobody's child. Cancelling the promise cancels it.
    func run<Value: Sendable>(name: String, _ body: @escaping @Sendable () throws -> Value) -> Promise<Value> {
        guard simulated != nil else { return NetworkThread.run(name: name, body) }
        return Launch(isDetached: true, name: name).promise(on: nil, body)
    }

    /// Keeps a simulation's clock still while a real transfer is waited for.
    func makeHold() -> SimulationHold? {
        simulated == nil ? SimulationHold(escape: "an HTTP request went to a real socket") : nil
    }

    /// Keeps `transfer` going while `body` waits for it, and stops it when `body` ends.
    func perform<Value>(_ transfer: CurlTransfer, _ body: () throws -> Value) throws -> Value {
        let multi: CurlMulti = try self.multi ?? CurlMulti(simulated: simulated)
        self.multi = multi
        if driver?.isPending != true {
            driver = run(name: "HTTP client") { try multi.drive() }
        }
        try multi.add(transfer)
        defer { multi.remove(transfer) }
        return try body()
    }
}
