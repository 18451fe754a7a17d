/* The system's clocks, which read virtual time on an exploration's thread. */
#include "clocks.h"
#include "originals.h"
#include "run.h"

/* The first instant of 2001, from which Date counts. The same date for every run keeps them repeatable, and at this one
 * Date's rounding is finest. */
#define FIRST_DATE (INT64_C(978307200) * CCO_SECOND)

int64_t cct_real_time(clockid_t clock) {
    struct timespec now;
    CCT_ORIGINAL(clock_gettime)(clock, &now);
    return now.tv_sec * CCO_SECOND + now.tv_nsec;
}

static int64_t start_of(cct_run *run, clockid_t clock) {
    switch (clock) {
    case CLOCK_REALTIME: return FIRST_DATE;
    case CLOCK_BOOTTIME: return run->boottime_at_start;
    case CLOCK_MONOTONIC:
    case CLOCK_MONOTONIC_RAW: return run->uptime_at_start;
    default: return -1;
    }
}

/* libdispatch hands the times that it reads to the kernel, which knows only the real ones. */
CCT_REPLACEMENT int clock_gettime(clockid_t clock, struct timespec *time) {
    cct_run *run = cct_run_of_thread;
    if (!run || start_of(run, clock) < 0 || cct_is_visitor(run) || cct_is_in_libdispatch(__builtin_return_address(0))) {
        return CCT_ORIGINAL(clock_gettime)(clock, time);
    }
    uint64_t now = (uint64_t)start_of(run, clock) + (uint64_t)cco_exploration_time(run->exploration);
    *time = (struct timespec){(time_t)(now / CCO_SECOND), (long)(now % CCO_SECOND)};
    return 0;
}

/* Thread.sleep repeats this until the clock has moved. */
CCT_REPLACEMENT int nanosleep(const struct timespec *duration, struct timespec *remaining) {
    cct_run *run = cct_run_of_thread;
    if (!run || cct_is_visitor(run) || duration->tv_sec < 0 || duration->tv_sec >= INT64_MAX / CCO_SECOND) {
        return CCT_ORIGINAL(nanosleep)(duration, remaining);
    }
    cco_exploration_pass_time(run->exploration, duration->tv_sec * CCO_SECOND + duration->tv_nsec + 1);
    return 0;
}
