import CCurl
import CLinuxEvents
import CoCore
import Glibc

/// The sockets and the one timer of a multi handle, in an epoll set of their own that one coroutine at a time waits
/// for. A coroutine for each socket would not do: libcurl closes a socket as soon as it has said to stop watching it.
///
/// All calls but `wait` are made under the multi handle's lock.
final class CurlPoller {
    private static let eventsPerRound: Int = 64

    private let epoll: Int32
    private let alarm: Int32
    private let simulated: SimulatedCurl?
    /// When libcurl wants to be called. It changes its mind several times a request, so `alarm` is set only if it would
    /// otherwise ring too late.
    private var timerDue: Int?
    private var alarmDue: Int?

    init(simulated: SimulatedCurl?) throws(HTTPFailure) {
        self.simulated = simulated
        epoll = epoll_create1(Int32(EPOLL_CLOEXEC))
        alarm = timerfd_create(CLOCK_MONOTONIC, Int32(TFD_NONBLOCK | TFD_CLOEXEC))
        guard epoll >= 0, alarm >= 0, watch(alarm, for: EPOLLIN.rawValue) else {
            throw HTTPFailure(.cannotConnect, SystemCallError("start the HTTP client", code: errno).description)
        }
    }

    deinit {
        for descriptor: Int32 in [alarm, epoll] where descriptor >= 0 { close(descriptor) }
    }

    /// The poller must outlive `multi`.
    func attach(to multi: UnsafeMutableRawPointer) {
        cokit_curl_multi_set_callbacks(
            multi, Unmanaged.passUnretained(self).toOpaque(),
            { _, socket, interest, context, _ in CurlPoller.from(context).update(socket, interest: interest) },
            { _, milliseconds, context in
                CurlPoller.from(context).timerDue = milliseconds < 0 ? nil : nanoseconds() + milliseconds * 1_000_000
                return 0
            })
    }

    /// Suspends until a socket may be ready or the alarm rings.
    func wait() throws {
        guard let simulated else { return try co_wait(readable: epoll) }
        _ = try simulated.bridge.wait(for: epoll)
    }

    /// Makes sure that `wait` ends when libcurl's timer is due, or else `atOnce`.
    func setAlarm(atOnce: Bool) {
        if let simulated {
            // This also has the bridge look for what libcurl has written.
            return simulated.bridge.setTimer(atOnce ? .zero : timerDue.map { .nanoseconds(max($0 - nanoseconds(), 0)) })
        }
        guard let due: Int = atOnce ? nanoseconds() : timerDue, alarmDue.map({ due < $0 }) ?? true else { return }
        alarmDue = due
        var setting: itimerspec = itimerspec(
            it_interval: timespec(), it_value: timespec(tv_sec: due / 1_000_000_000, tv_nsec: due % 1_000_000_000))
        timerfd_settime(alarm, Int32(TFD_TIMER_ABSTIME), &setting, nil)
    }

    /// Whether libcurl's timer is due, which turns it off.
    func takeDueTimer() -> Bool {
        guard let due: Int = timerDue, due <= nanoseconds() else { return false }
        timerDue = nil
        return true
    }

    /// Calls `serve` with each socket that is ready, and libcurl's mask of what it is ready for.
    func forEachReadySocket(_ serve: (curl_socket_t, Int32) -> Void) {
        withUnsafeTemporaryAllocation(of: epoll_event.self, capacity: Self.eventsPerRound) {
            (events: UnsafeMutableBufferPointer<epoll_event>) in
            let count: Int32 = epoll_wait(epoll, events.baseAddress!, Int32(events.count), 0)
            for event: epoll_event in events.prefix(Int(max(count, 0))) {
                event.data.fd == alarm ? silenceAlarm() : serve(event.data.fd, Self.readiness(event.events))
            }
        }
    }

    private func silenceAlarm() {
        var expirations: UInt64 = 0
        _ = read(alarm, &expirations, MemoryLayout<UInt64>.size)
        alarmDue = nil
    }

    /// After an error the mask is 0, so that libcurl looks for itself and reads what came before it.
    private static func readiness(_ events: UInt32) -> Int32 {
        guard events & (EPOLLERR.rawValue | EPOLLHUP.rawValue) == 0 else { return 0 }
        return (events & EPOLLIN.rawValue != 0 ? CURL_CSELECT_IN : 0)
            | (events & EPOLLOUT.rawValue != 0 ? CURL_CSELECT_OUT : 0)
    }

    private func update(_ socket: curl_socket_t, interest: Int32) -> Int32 {
        guard interest != CURL_POLL_REMOVE else {
            // It fails if libcurl has already closed the socket, which removed it too.
            epoll_ctl(epoll, EPOLL_CTL_DEL, socket, nil)
            return 0
        }
        let reading: UInt32 = interest & CURL_POLL_IN != 0 ? EPOLLIN.rawValue : 0
        let writing: UInt32 = interest & CURL_POLL_OUT != 0 ? EPOLLOUT.rawValue : 0
        // Failing aborts every transfer, so it is kept for a kernel that is out of memory or watches.
        return watch(socket, for: reading | writing) || errno == EBADF ? 0 : -1
    }

    private func watch(_ descriptor: Int32, for events: UInt32) -> Bool {
        var event: epoll_event = epoll_event(events: events, data: epoll_data_t(fd: descriptor))
        return epoll_ctl(epoll, EPOLL_CTL_ADD, descriptor, &event) == 0
            || errno == EEXIST && epoll_ctl(epoll, EPOLL_CTL_MOD, descriptor, &event) == 0
    }

    private static func from(_ context: UnsafeMutableRawPointer?) -> CurlPoller {
        Unmanaged<CurlPoller>.fromOpaque(context!).takeUnretainedValue()
    }
}
