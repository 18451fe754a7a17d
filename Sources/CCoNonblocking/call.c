#include "call.h"

#include <fcntl.h>
#include <stdlib.h>

enum {
    /* Some calls cannot go on although their descriptor is ready, such as a connect to a Unix socket whose queue is
     * full. After this many such wakes in a row, the call tries once a millisecond instead. */
    MOST_IDLE_WAKES = 3,
    /* A library may repeat a failed call for ever, as Thread.sleep does until its time is up. Past this many, each
     * failure takes a little longer than the last, so that such a loop neither holds the thread nor burns a CPU. */
    PROMPT_FAILURES = 16,
    FAILURE_DELAY_STEP = 10000 /* nanoseconds */
};

ccn_call ccn_begin(ccn_scope *scope) {
    return (ccn_call){.scope = scope, .earlier_errno = errno, .closes_before = ccn_count_closes(), .due = CCN_FOREVER};
}

void ccn_end(ccn_call *call, int failure) { errno = failure ? failure : call->earlier_errno; }

int64_t ccn_now(void) {
    int64_t simulated = cco_simulated_time();
    if (simulated >= 0) return simulated;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return ccn_nanoseconds(&now);
}

int64_t ccn_nanoseconds(const struct timespec *length) {
    if (!length) return CCN_FOREVER;
    if (length->tv_sec < 0 || length->tv_nsec < 0 || length->tv_nsec >= CCO_SECOND) return -1;
    return length->tv_sec >= CCN_FOREVER / CCO_SECOND ? CCN_FOREVER : length->tv_sec * CCO_SECOND + length->tv_nsec;
}

struct timespec ccn_timespec(int64_t nanoseconds) {
    return (struct timespec){nanoseconds / CCO_SECOND, nanoseconds % CCO_SECOND};
}

void ccn_set_limit(ccn_call *call, int64_t nanoseconds) {
    if (nanoseconds == CCN_FOREVER || __builtin_add_overflow(ccn_now(), nanoseconds, &call->due)) {
        call->due = CCN_FOREVER;
    }
}

int64_t ccn_time_left(const ccn_call *call) {
    if (call->due == CCN_FOREVER) return CCN_FOREVER;
    int64_t left = call->due - ccn_now();
    return left > 0 ? left : 0;
}

static void slow_down(unsigned failed_calls) {
    int64_t delay = (int64_t)failed_calls * FAILURE_DELAY_STEP;
    struct timespec length = ccn_timespec(delay);
    ccn_openssl_errors ours = ccn_openssl_take();
    cco_frame shield;
    cco_shield_enter(&shield);
    if (cco_delay(delay) != CCO_OK) CCN_REAL.nanosleep(&length, NULL);
    cco_shield_leave(&shield);
    ccn_openssl_restore(ours);
}

int ccn_outcome(ccn_call *call, cco_status status) {
    if (status == CCO_OK) return 0;
    cco_foreign_fail(&call->scope->engine, status);
    if (++call->scope->failed_calls > PROMPT_FAILURES) slow_down(call->scope->failed_calls);
    return ECANCELED;
}

int ccn_checkpoint(ccn_call *call) {
    if (!cco_foreign_needs_checkpoint() || ccn_is_in_signal_handler()) return 0;
    ccn_openssl_errors ours = ccn_openssl_take();
    cco_status status = cco_checkpoint();
    ccn_openssl_restore(ours);
    return ccn_outcome(call, status);
}

static cco_status wait_briefly(int64_t limit) { return cco_delay(limit < CCO_MILLISECOND ? limit : CCO_MILLISECOND); }

static bool is_plain(const struct pollfd *wanted) {
    short directions = POLLIN | POLLOUT;
    short implied = POLLERR | POLLHUP | POLLNVAL;
    return wanted->fd < 0 || (wanted->events & directions && !(wanted->events & ~(directions | implied)));
}

/* The engine waits only for reading and writing. For urgent data or a bare hang-up, an epoll of our own stands in for
 * the descriptors. If they do not fit into one, looking again shortly is slower but as right. */
static cco_status wait_through_epoll(const struct pollfd *wanted, size_t count, int64_t limit) {
    struct pollfd *plain = calloc(count + 1, sizeof *plain);
    int epoll = plain ? epoll_create1(EPOLL_CLOEXEC) : -1;
    bool is_watched = epoll >= 0;
    for (size_t i = 0; i < count && is_watched; i++) {
        plain[i] = (struct pollfd){.fd = wanted[i].fd, .events = (short)(wanted[i].events & (POLLIN | POLLOUT))};
        if (is_plain(&wanted[i])) continue;
        struct epoll_event event = {.events = (uint16_t)wanted[i].events};
        is_watched = epoll_ctl(epoll, EPOLL_CTL_ADD, wanted[i].fd, &event) == 0 || errno == EPERM;
    }
    if (is_watched) plain[count] = (struct pollfd){.fd = epoll, .events = POLLIN};
    cco_status status = is_watched ? cco_foreign_wait(plain, count + 1, limit) : wait_briefly(limit);
    if (epoll >= 0) CCN_REAL.close(epoll);
    free(plain);
    return status;
}

static cco_status suspend(ccn_call *call, const struct pollfd *wanted, size_t count, int64_t limit) {
    if (count == 0) return cco_delay(limit);
    if (++call->idle_wakes > MOST_IDLE_WAKES) {
        call->idle_wakes--;
        cco_status status = wait_briefly(limit);
        limit = ccn_time_left(call);
        if (status != CCO_OK || limit == 0) return status;
    }
    for (size_t i = 0; i < count; i++) {
        if (!is_plain(&wanted[i])) return wait_through_epoll(wanted, count, limit);
    }
    return cco_foreign_wait(wanted, count, limit);
}

/* The interrupted code may be anywhere, even in the engine, so a signal handler really blocks. */
static int block(const struct pollfd *wanted, size_t count, int64_t limit) {
    struct timespec length = ccn_timespec(limit);
    int ready = CCN_REAL.ppoll((struct pollfd *)wanted, count, limit == CCN_FOREVER ? NULL : &length, NULL);
    return ready < 0 ? errno : 0;
}

static bool has_lost_descriptor(const ccn_call *call, const struct pollfd *wanted, size_t count, bool asks_kernel) {
    for (size_t i = 0; i < count; i++) {
        int number = wanted[i].fd;
        if (number >= 0 && (ccn_was_closed(call, number) || (asks_kernel && fcntl(number, F_GETFD) < 0))) return true;
    }
    return false;
}

int ccn_wait(ccn_call *call, const struct pollfd *wanted, size_t count) {
    int64_t limit = ccn_time_left(call);
    if (limit == 0) return ETIMEDOUT;
    /* A socket that the program keeps waiting on is not one that a signal handler waits on. */
    if (!call->is_presuming && ccn_is_in_signal_handler()) return block(wanted, count, limit);
    if (has_lost_descriptor(call, wanted, count, false)) return EBADF;
    ccn_openssl_errors ours = ccn_openssl_take();
    cco_status status = suspend(call, wanted, count, limit);
    ccn_openssl_restore(ours);
    if (status == CCO_CLOSED || has_lost_descriptor(call, wanted, count, status == CCO_MISUSE)) return EBADF;
    return ccn_outcome(call, status);
}

int ccn_wait_for(ccn_call *call, int number, short events) {
    return ccn_wait(call, &(struct pollfd){.fd = number, .events = events}, 1);
}
