/* One thread, started on demand, keeps the timers and descriptors of code that has no loop of its own. */
#pragma once

#include "event/timers.h"

/* The loop that `coroutine` is pinned to, or else the background loop. NULL, with a reason, if that cannot start. */
cco_loop *cco_loop_serving(cco_coroutine *coroutine);

/* Housekeeping for the background thread. */
typedef struct {
    void (*work)(void);
    cco_timer timer;
    cco_waiter waiter;
} cco_chore;

/* Not again until its work has begun. */
cco_status cco_chore_schedule(cco_chore *chore, int64_t delay);
