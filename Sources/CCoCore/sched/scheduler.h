/* A scheduler makes coroutines run. One that has loops pins each coroutine to one of them, and then wakes go straight
 * to that loop. One that has none is given the coroutine again after every wait. */
#pragma once

#include "core/coroutine.h"

typedef struct {
    /* A coroutine is coming, to start or to visit. Each success is matched by a `dismiss`. */
    cco_status (*admit)(cco_scheduler *scheduler);
    /* Makes it runnable. With `at_once` the caller, which is on this scheduler, will run it itself. */
    void (*submit)(cco_scheduler *scheduler, cco_coroutine *coroutine, bool at_once);
    /* It has ended or is going home. Called on the thread of `loop`, where it was pinned, if there is one. */
    void (*dismiss)(cco_scheduler *scheduler, cco_loop *loop);
} cco_scheduler_kind;

struct cco_scheduler {
    const cco_scheduler_kind *kind;
    const void *identity; /* equal for two that run their work in the same place */
};

/* Starts a new coroutine on `scheduler`, or if that is NULL where the caller is. */
cco_status cco_scheduler_take(cco_scheduler *scheduler, cco_coroutine *coroutine, cco_thread *thread, cco_start start);
