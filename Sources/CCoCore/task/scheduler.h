/* A scheduler makes coroutines run. One that has loops gives each coroutine to one of them, and wakes then go straight
 * to that loop. One that has none is handed the coroutine again after every wait. */
#pragma once

#include "task/coroutine.h"

typedef struct {
    /* A coroutine is coming, to start or to visit, or a job. Each success is matched by a `dismiss`. */
    cco_status (*admit)(cco_scheduler *scheduler);
    /* Makes the coroutine runnable. With `at_once` the caller, which is on this scheduler, will run it itself. */
    void (*submit)(cco_scheduler *scheduler, cco_coroutine *coroutine, bool at_once);
    /* It has ended or is going home. `loop` is the one that it had last, and NULL for a job. */
    void (*dismiss)(cco_scheduler *scheduler, cco_loop *loop);
    void (*submit_job)(cco_scheduler *scheduler, cco_job *job); /* may be NULL */
    /* Wakes a coroutine from another of this scheduler's loops. Called only where loops are movable. */
    void (*wake_across)(cco_coroutine *coroutine, cco_thread *waker);
} cco_scheduler_kind;

struct cco_scheduler {
    const cco_scheduler_kind *kind;
    const void *identity; /* equal for two that run their work in the same place */
};
