/* What CoNonblocking needs in order to suspend inside calls that another library makes to the C library. */
#pragma once

#include "base.h"

#include <poll.h>
#include <time.h>

CCO_HOST_BEGIN

/* A stretch of code whose blocking calls suspend. It lives in that code's frame, and its fields are the engine's. */
typedef struct cco_foreign_scope {
    struct cco_foreign_scope *CCO_NULLABLE outer;
    const void *region;            /* the one in which it began */
    const void *CCO_NULLABLE loop; /* the one that the thread was driving then */
    const char *CCO_NULLABLE reason;
    cco_status failure;
    bool is_in_coroutine;
    cco_frame pin;
} cco_foreign_scope;

/* Before main. The engine sleeps in places where it must not suspend. */
void cco_foreign_prepare(int (*real_nanosleep)(const struct timespec *, struct timespec *CCO_NULLABLE));

/* A checkpoint, and a pin that lasts until it is left. With `unavailable` it refuses, for that reason. */
cco_status cco_foreign_enter(cco_foreign_scope *scope, const char *CCO_NULLABLE unavailable);
/* Notes that a call is about to fail because its wait gave `why`. */
void cco_foreign_fail(cco_foreign_scope *scope, cco_status why);
/* The first such status that still holds, or CCO_OK. */
cco_status cco_foreign_leave(cco_foreign_scope *scope);

/* The next three are safe in a signal handler, and the first two also while a sanitizer starts or ends a thread. */

/* The scope around the running code. NULL if there is none, or while that code holds a pthread lock. */
cco_foreign_scope *CCO_NULLABLE cco_foreign_current(void);
/* 1 when the running code has taken a pthread lock, and -1 when it has released one. */
void cco_foreign_count_lock(int change);
/* Counts a call towards the next yield, and says whether cco_checkpoint has anything to do. */
bool cco_foreign_needs_checkpoint(void);

/* Waits for POLLIN or POLLOUT, where the caller has just seen that nothing is ready. It may return early, and returns
 * CCO_OK at the time limit too. There is no checkpoint. */
cco_status cco_foreign_wait(const struct pollfd *wanted, size_t count, int64_t nanoseconds);
/* Ends every wait for that descriptor with `status`. */
void cco_foreign_wake(int number, cco_status status);

CCO_HOST_END
