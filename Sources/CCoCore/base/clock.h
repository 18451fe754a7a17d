/* The one place that reads the real time. Code that may be simulated asks cco_loop_now instead. */
#pragma once

#include "base/system.h"

#define CCO_NEVER INT64_MAX
#define CCO_MICROSECOND INT64_C(1000)

CCO_INLINE int64_t cco_read_clock(clockid_t clock) {
    struct timespec now = {0};
    cco_system.clock_gettime(clock, &now);
    return now.tv_sec * CCO_SECOND + now.tv_nsec;
}

/* Monotonic nanoseconds. */
CCO_INLINE int64_t cco_clock(void) { return cco_read_clock(CLOCK_MONOTONIC); }

/* The same, a few milliseconds behind, at a fifth of the price. */
CCO_INLINE int64_t cco_coarse_clock(void) { return cco_read_clock(CLOCK_MONOTONIC_COARSE); }

CCO_INLINE struct timespec cco_timespec(int64_t nanoseconds) {
    return (struct timespec){nanoseconds / CCO_SECOND, nanoseconds % CCO_SECOND};
}
