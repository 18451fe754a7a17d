import CCoCore
import CCurl
import CoCore

/// Runs a client's requests, and holds its connections.
final class CurlEngine: @unchecked Sendable {  // The state is guarded.
    static let isLibraryReady: Bool = cokit_curl_start() == CURLE_OK

    /// Set in an engine that stands in for a client's own during one run of an exploration, and on that run's thread.
    let simulated: SimulatedCurl?

    private let shards: Guarded<CurlShards>

    init(simulated: SimulatedCurl? = nil) {
        self.simulated = simulated
        shards = Guarded(CurlShards(simulated: simulated))
    }

    deinit {
        if simulated == nil { Exploration.network?.releaseUnusedStandIns() }
    }

    /// This engine, or its stand-in if the caller is in an exploration.
    var forCallingCode: CurlEngine {
        guard let network: any SimulatedNetwork = Exploration.network else { return self }
        return network.standIn(for: self) { CurlEngine(simulated: SimulatedCurl(network)) }
    }

    /// Runs `body` as nobody's child: on the caller's pool if that is balanced, and otherwise on the shared one. Any
    /// other scheduler could be held up, and with it the transfers that `body` drives.
    ///
    /// Cancelling the promise cancels `body`, and the promise settles when that has ended. Nothing starts while the
    /// caller has an error pending.
    func run<Value>(name: String, _ body: @escaping @Sendable () throws -> Value) -> Promise<Value> {
        if let refusal: Promise<Value> = .refusalForPendingError() { return refusal }
        let worker: Guarded<Coroutine?> = Guarded(nil)
        // Made outside the caller, or its `co_run` would wait for a request that nobody wants.
        let job: BlockingJob<Value> = outsideCoroutine {
            BlockingJob(abandoning: false, onCancel: { worker.withLock { $0 }?.cancel() }, body)
        }
        let staysHere: Bool = simulated != nil || cco_may_block()
        Launch(isDetached: true, timing: staysHere ? .later : .unsimulated).start(
            on: staysHere ? nil : CoPool.shared, name: name,
            .managed { (coroutine: Coroutine, refusal: (any Error)?) in
                worker.withLock { $0 = coroutine }
                job.run { (body: () throws -> Value) in
                    if let refusal { throw refusal }
                    return try body()
                }
            })
        return job.promise
    }

    /// Keeps a simulation's clock still while a real transfer is waited for.
    func makeHold() -> SimulationHold? {
        simulated == nil ? SimulationHold(escape: "an HTTP request went to a real socket") : nil
    }

    /// Starts a transfer of `request` for `body` to wait for, and stops it when `body` ends.
    func perform<Value>(_ request: HTTPRequest, with handle: CurlHandle, _ body: (CurlTransfer) throws -> Value) throws
        -> Value
    {
        let seat: CurlShards.Seat = try shards.withLock {
            try $0.take(for: handle.origin, mayShareConnection: handle.mayShareConnection)
        }
        let transfer: CurlTransfer = CurlTransfer(request, handle: handle, on: seat.multi)
        seat.multi.add(transfer, idleConnectionLimit: seat.idleConnectionLimit)
        defer {
            let wasComplete: Bool = transfer.stop()
            shards.withLock { $0.giveBack(seat, after: wasComplete ? transfer.reply : nil) }
        }
        return try body(transfer)
    }
}
