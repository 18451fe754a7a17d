import CCurl
import CLinuxEvents
import CoCore
import Glibc

/// A libcurl multi handle on our event loop.
///
/// libcurl's sockets and its one timer go into an epoll set of their own, and a single coroutine waits for that set.
/// A coroutine for each socket would not do: libcurl closes a socket as soon as it has said to stop watching it.
package final class CurlMulti: @unchecked Sendable {  // Only the network thread touches it.
    /// Enough to come back to many hosts in turn, and well under the usual limit of 1,024 descriptors.
    private static let idleConnectionLimit: Int = 256
    /// A lookup that was given up keeps its thread until it ends. With libcurl's own limit of 20, a few dead name
    /// servers would make every other name wait its turn.
    private static let lookupLimit: Int = 1024
    private static let eventsPerRound: Int = 64

    /// Whether HTTP/2 transfers run side by side on one connection. When a stream ends, libcurl 7.88 can leave another's
    /// last bytes in its own buffer and wait for more for ever. 8.2.1 is the oldest that was seen not to.
    package static let sharesConnections: Bool = curl_version_info(CURLVERSION_FIRST).pointee.version_num >= 0x08_02_01

    private let handle: UnsafeMutableRawPointer
    private let poller: Int32
    private let timer: Int32
    private var transfers: [UnsafeMutableRawPointer: CurlTransfer] = [:]
    private let simulated: SimulatedCurl?

    init(simulated: SimulatedCurl?) throws(HTTPFailure) {
        self.simulated = simulated
        poller = epoll_create1(Int32(EPOLL_CLOEXEC))
        timer = timerfd_create(CLOCK_MONOTONIC, Int32(TFD_NONBLOCK | TFD_CLOEXEC))
        guard poller >= 0, timer >= 0, Self.watch(timer, for: EPOLLIN.rawValue, in: poller),
            let handle: UnsafeMutableRawPointer = curl_multi_init()
        else {
            let failure: SystemCallError = SystemCallError("start the HTTP client", code: errno)
            for descriptor: Int32 in [poller, timer] where descriptor >= 0 { Glibc.close(descriptor) }
            throw HTTPFailure(.cannotConnect, failure.description)
        }
        self.handle = handle
        cokit_curl_multi_never_wait_for_resolver(handle, Self.lookupLimit)
        if !Self.sharesConnections { cokit_curl_multi_set_long(handle, CURLMOPT_PIPELINING, CURLPIPE_NOTHING) }
        // Unretained: `close` ends the handle that holds this pointer.
        cokit_curl_multi_set_callbacks(
            handle, Unmanaged.passUnretained(self).toOpaque(),
            { _, socket, interest, context, _ in CurlMulti.from(context).update(socket, interest: interest) },
            { _, milliseconds, context in CurlMulti.from(context).setTimer(milliseconds: milliseconds) })
    }

    /// Closes the idle connections. There must be no transfers, and the driver must have been cancelled.
    func close() {
        curl_multi_cleanup(handle)
    }

    deinit {
        Glibc.close(timer)
        Glibc.close(poller)
    }

    func add(_ transfer: CurlTransfer) throws(HTTPFailure) {
        // libcurl's limit counts busy connections too.
        cokit_curl_multi_set_long(handle, CURLMOPT_MAXCONNECTS, transfers.count + Self.idleConnectionLimit)
        let code: CURLMcode = curl_multi_add_handle(handle, transfer.handle.raw)
        guard code == CURLM_OK else { throw Self.failure(code) }
        transfers[transfer.handle.raw] = transfer
    }

    func remove(_ transfer: CurlTransfer) {
        curl_multi_remove_handle(handle, transfer.handle.raw)
        transfers[transfer.handle.raw] = nil
    }

    /// Serves every transfer until the calling coroutine is cancelled.
    func drive() throws {
        var events: [epoll_event] = Array(repeating: epoll_event(), count: Self.eventsPerRound)
        while true {
            let isTimerDue: Bool = try simulated?.bridge.wait(for: poller) ?? false
            if simulated == nil { try co_wait(readable: poller) }
            // The wait may have ended just before the cancellation that comes before `close`.
            try co_checkCancellation()
            if isTimerDue { serve(epoll_event(events: 0, data: epoll_data_t(fd: timer))) }
            let count: Int32 = epoll_wait(poller, &events, Int32(events.count), 0)
            for event: epoll_event in events.prefix(Int(max(count, 0))) { serve(event) }
            finishTransfers()
            // A fast server keeps the set ready, and a download must get its turn to write what has arrived.
            try co_pause()
        }
    }

    private func serve(_ event: epoll_event) {
        var socket: curl_socket_t = event.data.fd
        var readiness: Int32 = 0
        if socket == timer {
            var expirations: UInt64 = 0
            _ = read(timer, &expirations, MemoryLayout<UInt64>.size)
            socket = CURL_SOCKET_TIMEOUT
        } else if event.events & (EPOLLERR.rawValue | EPOLLHUP.rawValue) == 0 {
            // After an error the mask stays 0, so that libcurl looks for itself and reads what came before it.
            if event.events & EPOLLIN.rawValue != 0 { readiness |= CURL_CSELECT_IN }
            if event.events & EPOLLOUT.rawValue != 0 { readiness |= CURL_CSELECT_OUT }
        }
        var running: Int32 = 0
        let code: CURLMcode = curl_multi_socket_action(handle, socket, readiness, &running)
        guard code != CURLM_OK else { return }
        // The manual asks that every handle be removed after an error.
        for transfer: CurlTransfer in Array(transfers.values) {
            remove(transfer)
            transfer.fail(Self.failure(code))
        }
    }

    private func finishTransfers() {
        var remaining: Int32 = 0
        while let message: CURLMsg = curl_multi_info_read(handle, &remaining)?.pointee {
            if message.msg == CURLMSG_DONE { transfers[message.easy_handle]?.finish(message.data.result) }
        }
    }

    private func update(_ socket: curl_socket_t, interest: Int32) -> Int32 {
        guard interest != CURL_POLL_REMOVE else {
            // It fails if libcurl has already closed the socket, which removed it too.
            epoll_ctl(poller, EPOLL_CTL_DEL, socket, nil)
            return 0
        }
        let reading: UInt32 = interest & CURL_POLL_IN != 0 ? EPOLLIN.rawValue : 0
        let writing: UInt32 = interest & CURL_POLL_OUT != 0 ? EPOLLOUT.rawValue : 0
        // Failing aborts every transfer, so it is kept for a kernel that is out of memory or watches.
        return Self.watch(socket, for: reading | writing, in: poller) || errno == EBADF ? 0 : -1
    }

    /// A negative time turns the timer off.
    private func setTimer(milliseconds: Int) -> Int32 {
        if let simulated {
            simulated.bridge.setTimer(milliseconds < 0 ? nil : .milliseconds(milliseconds))
            return 0
        }
        var setting: itimerspec = itimerspec()
        if milliseconds >= 0 {
            // The extra nanosecond is for 0, which means "now" to libcurl and "off" to the kernel.
            setting.it_value = timespec(tv_sec: milliseconds / 1000, tv_nsec: milliseconds % 1000 * 1_000_000 + 1)
        }
        return timerfd_settime(timer, 0, &setting, nil)
    }

    private static func watch(_ descriptor: Int32, for events: UInt32, in poller: Int32) -> Bool {
        var event: epoll_event = epoll_event(events: events, data: epoll_data_t(fd: descriptor))
        return epoll_ctl(poller, EPOLL_CTL_ADD, descriptor, &event) == 0
            || errno == EEXIST && epoll_ctl(poller, EPOLL_CTL_MOD, descriptor, &event) == 0
    }

    private static func from(_ context: UnsafeMutableRawPointer?) -> CurlMulti {
        Unmanaged<CurlMulti>.fromOpaque(context!).takeUnretainedValue()
    }

    private static func failure(_ code: CURLMcode) -> HTTPFailure {
        HTTPFailure(.transferFailed, String(cString: curl_multi_strerror(code)))
    }
}
