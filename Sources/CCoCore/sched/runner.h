/* The scheduler that borrows the calling thread, for cco_run and cco_simulate. */
#pragma once

#include "base/base.h"
#include "host/sched.h"
#include "loop/loop.h"
#include "task/scheduler.h"

typedef struct {
    cco_scheduler scheduler;
    cco_body body;
    void *context;
    cco_status status;
    bool body_has_ended;       /* and its descendants too */
    _Atomic size_t admissions; /* coroutines and jobs that have come to this scheduler, the body's included */
    size_t dismissals;
    size_t cancelled_up_to; /* `admissions` when the rest were last cancelled */
    cco_frame mask;
    cco_outer_loop outer;
    cco_loop loop;
} cco_runner;

/* Launches the body. The caller then drives `loop` for as long as cco_runner_continues, and ends the runner. */
void cco_runner_begin(cco_runner *runner, cco_site site, cco_body body, void *context);
/* Once the body has ended, it cancels whatever is left on the scheduler. */
bool cco_runner_continues(cco_runner *runner);
cco_status cco_runner_end(cco_runner *runner);
void cco_runner_cancel_residents(cco_runner *runner, bool through_shields);

/* Calls `body` in the running coroutine, and waits for all that it launched. Its failure cancels those. Actors among
 * them are closed last, and drain. */
cco_status cco_call_with_descendants(cco_body body, void *context);
