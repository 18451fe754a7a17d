/* The system's clocks and sleeps, which are virtual on an exploration's thread. */
#include "clocks.h"
#include "originals.h"
#include "tasks.h"
#include "waits.h"

/* The first instant of 2001, from which Date counts. The same date for every run keeps them repeatable, and at this one
 * Date's rounding is finest. */
#define FIRST_DATE (INT64_C(978307200) * CCO_SECOND)

static int64_t nanoseconds_of(const struct timespec *time) {
    return time->tv_sec >= CCT_NEVER / CCO_SECOND ? CCT_NEVER : time->tv_sec * CCO_SECOND + time->tv_nsec;
}

struct timespec cct_timespec(int64_t nanoseconds) {
    return (struct timespec){nanoseconds / CCO_SECOND, nanoseconds % CCO_SECOND};
}

int64_t cct_real_time(clockid_t clock) {
    struct timespec now;
    CCT_ORIGINAL(clock_gettime)(clock, &now);
    return nanoseconds_of(&now);
}

int64_t cct_shown_time(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return nanoseconds_of(&now);
}

int64_t cct_time_until(clockid_t clock, const struct timespec *deadline) {
    if (!deadline || nanoseconds_of(deadline) == CCT_NEVER) return CCT_NEVER;
    int64_t now = cct_shown_time(clock);
    return deadline->tv_sec < 0 || nanoseconds_of(deadline) < now ? 0 : nanoseconds_of(deadline) - now;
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
    if (!run || start_of(run, clock) < 0 || cct_is_visitor(cct_current_thread) ||
        cct_origin_of(CCT_CALLER) == CCT_IN_DISPATCH) {
        return CCT_ORIGINAL(clock_gettime)(clock, time);
    }
    uint64_t now = (uint64_t)start_of(run, clock) + (uint64_t)run->clock.now;
    *time = (struct timespec){(time_t)(now / CCO_SECOND), (long)(now % CCO_SECOND)};
    return 0;
}

CCO_UNINSTRUMENTED static bool sleeps_virtually(const struct timespec *length) {
    cct_thread *thread = cct_current_thread;
    return thread && !cct_is_visitor(thread) && length->tv_sec >= 0 && length->tv_nsec >= 0 &&
           length->tv_nsec < CCO_SECOND;
}

/* Thread.sleep repeats its call until the clock has moved, however little is left after rounding. */
static int sleep_for(int64_t nanoseconds) {
    cct_waiter waiter;
    cct_waiter_enlist(&waiter, &waiter);
    cct_waiter_sleep(&waiter, nanoseconds > 0 ? nanoseconds : 1, "a sleep", false);
    return 0;
}

CCO_UNINSTRUMENTED static int handle_nanosleep(const struct timespec *length, struct timespec *left) {
    return sleeps_virtually(length) ? sleep_for(nanoseconds_of(length)) : CCT_BELOW(nanosleep)(length, left);
}

CCO_UNINSTRUMENTED static int handle_clock_nanosleep(clockid_t clock, int flags, const struct timespec *length,
                                                     struct timespec *left) {
    if (!sleeps_virtually(length)) return CCT_BELOW(clock_nanosleep)(clock, flags, length, left);
    return sleep_for(flags & TIMER_ABSTIME ? cct_time_until(clock, length) : nanoseconds_of(length));
}

CCO_UNINSTRUMENTED static int handle_usleep(useconds_t microseconds) {
    return sleeps_virtually(&(struct timespec){0}) ? sleep_for(microseconds * INT64_C(1000))
                                                   : CCT_BELOW(usleep)(microseconds);
}

CCO_UNINSTRUMENTED static unsigned handle_sleep(unsigned seconds) {
    return sleeps_virtually(&(struct timespec){0}) ? (unsigned)sleep_for(seconds * CCO_SECOND)
                                                   : CCT_BELOW(sleep)(seconds);
}

void cct_handle_sleeps(cco_libc_calls *handlers) {
    handlers->nanosleep = handle_nanosleep;
    handlers->clock_nanosleep = handle_clock_nanosleep;
    handlers->usleep = handle_usleep;
    handlers->sleep = handle_sleep;
}
