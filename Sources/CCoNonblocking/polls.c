/* poll, select and epoll_wait. A try is the real call with no time to wait, so the results are the kernel's own.
 * A call that also swaps the signal mask is there to be interrupted, which only a thread can be, so it really blocks.
 */
#include "handlers.h"

#include <stdlib.h>
#include <string.h>

enum { SETS = 3, FEW = 16, NANOSECONDS_IN_MICROSECOND = 1000, MICROSECONDS_IN_SECOND = 1000000 };

/* Returns as the real calls do, and sets errno. */
static int repeat(ccn_call *call, const struct pollfd *wanted, size_t count, int (*try_once)(void *), void *context) {
    int ready = 0;
    int failure = ccn_checkpoint(call);
    while (!failure && (ready = try_once(context)) == 0) failure = ccn_wait(call, wanted, count);
    if (ready < 0) return -1;
    if (failure == ETIMEDOUT) failure = 0;
    ccn_end(call, failure);
    return failure ? -1 : ready;
}

static ccn_call begin(ccn_scope *scope, int64_t limit) {
    ccn_call call = ccn_begin(scope);
    ccn_set_limit(&call, limit);
    return call;
}

static int64_t from_milliseconds(int milliseconds) {
    return milliseconds < 0 ? CCN_FOREVER : milliseconds * CCO_MILLISECOND;
}

/* ---- poll ---- */

typedef struct {
    struct pollfd *wanted;
    nfds_t count;
} poll_request;

static int try_poll(void *context) {
    poll_request *request = context;
    return CCN_REAL.poll(request->wanted, request->count, 0);
}

static int poll_for(ccn_scope *scope, struct pollfd *wanted, nfds_t count, int64_t limit) {
    ccn_call call = begin(scope, limit);
    poll_request request = {wanted, count};
    int ready = repeat(&call, wanted, count, try_poll, &request);
    if (ready >= 0 || errno != EBADF) return ready;
    try_poll(&request);
    ready = 0;
    for (struct pollfd *each = wanted; each < wanted + count; each++) {
        if (each->fd >= 0 && ccn_was_closed(&call, each->fd)) each->revents = POLLNVAL;
        ready += each->revents != 0;
    }
    ccn_end(&call, 0);
    return ready;
}

int ccn_poll(ccn_scope *scope, struct pollfd *wanted, nfds_t count, int milliseconds) {
    if (milliseconds == 0) return CCN_REAL.poll(wanted, count, 0);
    return poll_for(scope, wanted, count, from_milliseconds(milliseconds));
}

int ccn_ppoll(ccn_scope *scope, struct pollfd *wanted, nfds_t count, const struct timespec *limit,
              const sigset_t *mask) {
    if (mask || ccn_nanoseconds(limit) <= 0) return CCN_REAL.ppoll(wanted, count, limit, mask);
    return poll_for(scope, wanted, count, ccn_nanoseconds(limit));
}

/* ---- select ---- */

typedef struct {
    int count;
    size_t size;         /* the bytes of each set that the kernel looks at; the caller may have no more */
    fd_set *given[SETS]; /* untouched until there is a result */
    fd_set results[SETS];
} select_request;

static int try_select(void *context) {
    select_request *request = context;
    fd_set *sets[SETS];
    for (int i = 0; i < SETS; i++) {
        sets[i] = request->given[i] ? memcpy(&request->results[i], request->given[i], request->size) : NULL;
    }
    return CCN_REAL.select(request->count, sets[0], sets[1], sets[2], &(struct timeval){0});
}

/* Returns how many there are, and stores those that fit. */
static size_t list_descriptors(const select_request *request, struct pollfd *wanted, size_t room) {
    static const short events_of[SETS] = {POLLIN, POLLOUT, POLLPRI};
    size_t listed = 0;
    for (int number = 0; number < request->count; number++) {
        int events = 0;
        for (int i = 0; i < SETS; i++) {
            if (request->given[i] && FD_ISSET(number, request->given[i])) events |= events_of[i];
        }
        if (events && listed++ < room) wanted[listed - 1] = (struct pollfd){.fd = number, .events = (short)events};
    }
    return listed;
}

static int select_for(ccn_call *call, int count, fd_set *reads, fd_set *writes, fd_set *urgent) {
    size_t words = ((size_t)count + NFDBITS - 1) / NFDBITS;
    select_request request = {.count = count, .size = words * sizeof(fd_mask), .given = {reads, writes, urgent}};
    struct pollfd few[FEW];
    size_t listed = list_descriptors(&request, few, FEW);
    struct pollfd *wanted = listed <= FEW ? few : calloc(listed, sizeof *wanted);
    if (!wanted) return -1;
    if (wanted != few) list_descriptors(&request, wanted, listed);
    int ready = repeat(call, wanted, listed, try_select, &request);
    for (int i = 0; i < SETS && ready >= 0; i++) {
        if (request.given[i]) memcpy(request.given[i], &request.results[i], request.size);
    }
    if (wanted != few) free(wanted);
    return ready;
}

static bool fits_sets(int count) { return count >= 0 && count <= FD_SETSIZE; }

/* As in the kernel, a million microseconds or more are seconds. */
static int64_t from_timeval(const struct timeval *limit) {
    if (!limit) return CCN_FOREVER;
    if (limit->tv_sec < 0 || limit->tv_usec < 0) return -1;
    struct timespec length = {.tv_nsec = limit->tv_usec % MICROSECONDS_IN_SECOND * NANOSECONDS_IN_MICROSECOND};
    bool overflows = __builtin_add_overflow(limit->tv_sec, limit->tv_usec / MICROSECONDS_IN_SECOND, &length.tv_sec);
    return overflows ? CCN_FOREVER : ccn_nanoseconds(&length);
}

int ccn_select(ccn_scope *scope, int count, fd_set *reads, fd_set *writes, fd_set *urgent, struct timeval *limit) {
    if (!fits_sets(count) || from_timeval(limit) <= 0) return CCN_REAL.select(count, reads, writes, urgent, limit);
    ccn_call call = begin(scope, from_timeval(limit));
    int ready = select_for(&call, count, reads, writes, urgent);
    if (call.due != CCN_FOREVER) {
        struct timespec left = ccn_timespec(ccn_time_left(&call));
        *limit = (struct timeval){left.tv_sec, left.tv_nsec / NANOSECONDS_IN_MICROSECOND};
    }
    return ready;
}

int ccn_pselect(ccn_scope *scope, int count, fd_set *reads, fd_set *writes, fd_set *urgent,
                const struct timespec *limit, const sigset_t *mask) {
    if (mask || !fits_sets(count) || ccn_nanoseconds(limit) <= 0) {
        return CCN_REAL.pselect(count, reads, writes, urgent, limit, mask);
    }
    ccn_call call = begin(scope, ccn_nanoseconds(limit));
    return select_for(&call, count, reads, writes, urgent);
}

/* ---- epoll_wait ---- */

typedef struct {
    int number;
    struct epoll_event *events;
    int most;
} epoll_request;

static int try_epoll(void *context) {
    epoll_request *request = context;
    return CCN_REAL.epoll_wait(request->number, request->events, request->most, 0);
}

int ccn_epoll_wait(ccn_scope *scope, int number, struct epoll_event *events, int most, int milliseconds) {
    if (milliseconds == 0) return CCN_REAL.epoll_wait(number, events, most, 0);
    ccn_call call = begin(scope, from_milliseconds(milliseconds));
    struct pollfd wanted = {.fd = number, .events = POLLIN};
    return repeat(&call, &wanted, 1, try_epoll, &(epoll_request){number, events, most});
}
