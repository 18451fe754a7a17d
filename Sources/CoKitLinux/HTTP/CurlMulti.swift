import CCurl
import CoCore
import Glibc

/// A libcurl multi handle, with its connections. It has no thread or coroutine of its own.
///
/// Of the coroutines that wait for its transfers, one is the driver: it waits for all the sockets, and has libcurl
/// serve them. The others are followers, which sleep until their transfer has news. A driver that has what it came for
/// hands the job to a follower. So a request that is alone is sent, awaited and read by one coroutine on one thread.
package final class CurlMulti: @unchecked Sendable {  // `lock` guards libcurl, the variables and the transfers.
    /// A coroutine's place among those that wait.
    final class Waiter {
        /// First read by the waiter, under the lock, when it becomes a follower.
        fileprivate lazy var bell: Chan<Void> = Chan(.latest)
        /// Its index in `followers`, while it is one.
        fileprivate var place: Int?
    }

    /// A lookup that was given up keeps its thread until it ends. With libcurl's own limit of 20, a few dead name
    /// servers would make every other name wait its turn.
    private static let lookupLimit: Int = 1024

    /// Whether HTTP/2 transfers run side by side on one connection. When a stream ends, libcurl 7.88 can leave another's
    /// last bytes in its own buffer and wait for more for ever. 8.2.1 is the oldest that was seen not to.
    package static let sharesConnections: Bool = curl_version_info(CURLVERSION_FIRST).pointee.version_num >= 0x08_02_01

    private let lock: Guarded<Bool> = Guarded(false)
    private let handle: UnsafeMutableRawPointer
    private let poller: CurlPoller
    private var transfers: [UnsafeMutableRawPointer: CurlTransfer] = [:]
    private var driver: Waiter?
    private var driverHasNews: Bool = false
    private var followers: [Waiter] = []
    /// Those to wake once the lock is free.
    private var roused: [Waiter] = []
    /// A TLS library may write to a closed socket without `MSG_NOSIGNAL`.
    private var mayUseTLS: Bool = false

    init(simulated: SimulatedCurl?) throws(HTTPFailure) {
        poller = try CurlPoller(simulated: simulated)
        guard let handle: UnsafeMutableRawPointer = curl_multi_init() else { throw HTTPFailure(CURLE_FAILED_INIT) }
        self.handle = handle
        cokit_curl_multi_never_wait_for_resolver(handle, Self.lookupLimit)
        if !Self.sharesConnections { cokit_curl_multi_set_long(handle, CURLMOPT_PIPELINING, CURLPIPE_NOTHING) }
        poller.attach(to: handle)
    }

    deinit {
        withoutPipeSignal { _ = curl_multi_cleanup(handle) }
    }

    // MARK: Without the lock

    /// Starts `transfer`. On a connection that is already open, the request has been sent when this returns.
    func add(_ transfer: CurlTransfer, idleConnectionLimit: Int) {
        if transfer.handle.mayUseTLS { lock.withLock { _ in mayUseTLS = true } }
        change {
            // libcurl's limit counts busy connections too.
            cokit_curl_multi_set_long(handle, CURLMOPT_MAXCONNECTS, transfers.count + idleConnectionLimit)
            transfers[transfer.handle.raw] = transfer
            let code: CURLMcode = curl_multi_add_handle(handle, transfer.handle.raw)
            if code != CURLM_OK { transfer.settle(.failure(Self.failure(code))) }
        }
    }

    /// Runs `body` under the lock, and then whatever libcurl can do at once as a result.
    func change(_ body: () -> Void) {
        _ = exclusively {
            body()
            catchUp()
        }
    }

    /// Suspends until `isReady`, which runs under the lock, returns true. It is asked again after each `rouse`.
    func wait(as waiter: Waiter, until isReady: () -> Bool) throws {
        do {
            while true {
                var (isDone, isDriver): (Bool, Bool) = (false, false)
                let hasWokenOthers: Bool = exclusively {
                    if driver === waiter { poller.forEachReadySocket(serve) }
                    catchUp()
                    isDone = isReady()
                    isDone ? dismiss(waiter) : enlist(waiter)
                    isDriver = driver === waiter
                }
                if isDone { return }
                // A fast server keeps the sockets ready, and the followers must get their turn to take what has come.
                if isDriver && hasWokenOthers { try co_pause() }
                try isDriver ? poller.wait() : waiter.bell.receive()
            }
        } catch {
            change { dismiss(waiter) }
            throw error
        }
    }

    /// Returns whether it woke a follower.
    private func exclusively(_ body: () -> Void) -> Bool {
        let woken: [Waiter] = lock.withLock { _ in
            mayUseTLS ? withoutPipeSignal(body) : body()
            if driver != nil { poller.setAlarm(atOnce: driverHasNews) }
            driverHasNews = false
            return exchange(&roused, with: [])
        }
        for waiter: Waiter in woken { waiter.bell.trySend(()) }
        return !woken.isEmpty
    }

    // MARK: With the lock

    func remove(_ transfer: CurlTransfer) {
        curl_multi_remove_handle(handle, transfer.handle.raw)
        transfers[transfer.handle.raw] = nil
    }

    /// Has `waiter` look again at what it waits for, if it is waiting.
    func rouse(_ waiter: Waiter) {
        if driver === waiter { driverHasNews = true }
        if stopFollowing(waiter) { roused.append(waiter) }
    }

    private func enlist(_ waiter: Waiter) {
        if driver == nil || driver === waiter {
            (driver, driverHasNews) = (waiter, false)
        } else if waiter.place == nil {
            _ = waiter.bell
            waiter.place = followers.count
            followers.append(waiter)
        }
    }

    private func dismiss(_ waiter: Waiter) {
        _ = stopFollowing(waiter)
        guard driver === waiter else { return }
        // One of the newest, which is likely to stay the longest.
        let successor: Waiter? = followers.last
        successor.map(rouse)
        (driver, driverHasNews) = (successor, false)
    }

    /// Returns whether it was a follower.
    private func stopFollowing(_ waiter: Waiter) -> Bool {
        guard let place: Int = waiter.place else { return false }
        followers.swapAt(place, followers.count - 1)
        followers[place].place = place
        followers.removeLast().place = nil
        return true
    }

    private func catchUp() {
        if poller.takeDueTimer() { serve(CURL_SOCKET_TIMEOUT, readiness: 0) }
        var remaining: Int32 = 0
        while let message: CURLMsg = curl_multi_info_read(handle, &remaining)?.pointee {
            if message.msg == CURLMSG_DONE { transfers[message.easy_handle]?.finish(message.data.result) }
        }
    }

    private func serve(_ socket: curl_socket_t, readiness: Int32) {
        var running: Int32 = 0
        let code: CURLMcode = curl_multi_socket_action(handle, socket, readiness, &running)
        guard code != CURLM_OK else { return }
        // The manual asks that every handle be removed after an error.
        for transfer: CurlTransfer in Array(transfers.values) { transfer.settle(.failure(Self.failure(code))) }
    }

    private static func failure(_ code: CURLMcode) -> HTTPFailure {
        HTTPFailure(.transferFailed, String(cString: curl_multi_strerror(code)))
    }
}
