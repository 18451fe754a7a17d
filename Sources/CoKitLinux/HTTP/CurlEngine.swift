import CCurl
import CoCore

/// Runs a client's transfers. The first one opens the multi handle and starts the coroutine that drives it.
final class CurlEngine: @unchecked Sendable {  // Only the network thread touches the state.
    static let isLibraryReady: Bool = curl_global_init(Int(CURL_GLOBAL_DEFAULT)) == CURLE_OK

    private var multi: CurlMulti?
    private var driver: Promise<Void>?

    deinit {
        driver?.cancel()
        // Closing a TLS connection writes to it, which is safe from SIGPIPE only on the network thread.
        if let multi: CurlMulti = multi { NetworkThread.pool.scheduleTask { multi.close() } }
    }

    /// Keeps `transfer` going while `body` waits for it, and stops it when `body` ends.
    func perform<Value>(_ transfer: CurlTransfer, _ body: () throws -> Value) throws -> Value {
        let multi: CurlMulti = try self.multi ?? CurlMulti()
        self.multi = multi
        if driver?.isPending != true {
            driver = NetworkThread.run(name: "HTTP client") { try multi.drive() }
        }
        try multi.add(transfer)
        defer { multi.remove(transfer) }
        return try body()
    }
}
