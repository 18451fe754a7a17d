/* The sleeps. They are the engine's delays, so in a simulation they take virtual time. */
#include "handlers.h"

enum { NANOSECONDS_IN_MICROSECOND = 1000 };

/* Returns 0 or an errno, and leaves errno itself alone. */
static int sleep_for(ccn_scope *scope, int64_t nanoseconds, struct timespec *left) {
    ccn_call call = ccn_begin(scope);
    /* Virtual time must move even for a sleep of nothing, which Thread.sleep repeats until it has. */
    ccn_set_limit(&call, nanoseconds > 0 ? nanoseconds : 1);
    int failure = ccn_checkpoint(&call);
    while (!failure) failure = ccn_wait(&call, NULL, 0);
    if (failure != ETIMEDOUT && left) *left = ccn_timespec(ccn_time_left(&call));
    ccn_end(&call, 0);
    return failure == ETIMEDOUT ? 0 : failure;
}

static int through_errno(int failure) { return failure ? (errno = failure, -1) : 0; }

int ccn_nanosleep(ccn_scope *scope, const struct timespec *length, struct timespec *left) {
    if (!length || ccn_nanoseconds(length) < 0) return CCN_REAL.nanosleep(length, left);
    return through_errno(sleep_for(scope, ccn_nanoseconds(length), left));
}

int ccn_usleep(ccn_scope *scope, useconds_t microseconds) {
    return through_errno(sleep_for(scope, (int64_t)microseconds * NANOSECONDS_IN_MICROSECOND, NULL));
}

/* What is left is rounded up, since 0 would say that all of it was slept. */
unsigned ccn_sleep(ccn_scope *scope, unsigned seconds) {
    struct timespec left = {0};
    through_errno(sleep_for(scope, seconds * CCO_SECOND, &left));
    return (unsigned)left.tv_sec + (left.tv_nsec > 0);
}

static int64_t time_until(clockid_t clock, const struct timespec *instant) {
    struct timespec now;
    clock_gettime(clock, &now);
    return ccn_nanoseconds(instant) - ccn_nanoseconds(&now);
}

int ccn_clock_nanosleep(ccn_scope *scope, clockid_t clock, int flags, const struct timespec *length,
                        struct timespec *left) {
    bool tells_time =
        clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC || clock == CLOCK_BOOTTIME || clock == CLOCK_TAI;
    if (!tells_time || !length || ccn_nanoseconds(length) < 0)
        return CCN_REAL.clock_nanosleep(clock, flags, length, left);
    if (!(flags & TIMER_ABSTIME)) return sleep_for(scope, ccn_nanoseconds(length), left);
    /* The date may be set back meanwhile. In a simulation a real clock would not move at all. */
    int failure;
    do {
        failure = sleep_for(scope, time_until(clock, length), NULL);
    } while (!failure && cco_simulated_time() < 0 && time_until(clock, length) > 0);
    return failure;
}
