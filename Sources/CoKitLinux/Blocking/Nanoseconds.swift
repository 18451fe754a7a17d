import Glibc

/// The time by one of the system's clocks. In an exploration the monotonic one is virtual.
func nanoseconds(by clock: clockid_t = CLOCK_MONOTONIC) -> Int {
    var time: timespec = timespec()
    clock_gettime(clock, &time)
    return time.tv_sec * 1_000_000_000 + time.tv_nsec
}
