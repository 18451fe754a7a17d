/* A backlog is work that any worker could do: coroutines that have not started, and the jobs of Swift's Tasks.
 *
 * Higher priorities go first, and within one priority the oldest does. There is one exception. In that order a tree of
 * launches would unfold in breadth, with a stack for every inner node at once. So a coroutine that has never waited
 * passes its turn on to its children: they are "nested", and go before the rest. That lasts for one time slice. Then
 * whatever is still nested goes to the back, so a tree or a chain takes turns with everyone else. */
#pragma once

#include "base/spin.h"
#include "task/runnable.h"

typedef struct {
    cco_spin lock; /* guards the rest; `size` may be read without it */
    _Atomic uint32_t size;
    cco_queue queues[CCO_PRIORITIES];
    cco_queue nested;    /* of the default priority */
    cco_waiter *sibling; /* the last that the running coroutine has nested, so that the next can follow it */
    uint32_t passes;     /* takes while a lower priority waited */
    uint32_t watched;    /* how many have been here since `watched_since`; see cco_backlog_age */
    int64_t watched_since;
} cco_backlog;

CCO_INLINE uint32_t cco_backlog_size(cco_backlog *backlog) { return CCO_LOAD(backlog->size, relaxed); }

/* Any thread may call these. */

void cco_backlog_add(cco_backlog *backlog, cco_runnable *work);
void cco_backlog_nest(cco_backlog *backlog, cco_runnable *child);
/* NULL if it is empty. */
cco_runnable *cco_backlog_take(cco_backlog *backlog);
/* NULL unless all that it holds is one coroutine that has not started. A visitor has, and needs the driver. */
cco_runnable *cco_backlog_take_lone_launch(cco_backlog *backlog);
void cco_backlog_end_slice(cco_backlog *backlog);

/* These two move work, oldest first, and the first returns how much. */
uint32_t cco_backlog_move(cco_backlog *from, cco_backlog *to, uint32_t most);
void cco_backlog_move_priority(cco_backlog *from, cco_backlog *to, cco_priority_level priority);

/* How long some entry is known to have waited. A launch reads no clock, so the count begins at an earlier call. */
int64_t cco_backlog_age(cco_backlog *backlog, int64_t now);
