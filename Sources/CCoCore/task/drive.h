/* The one place that runs what is ready. A scheduler that has a loop only says who is next. */
#pragma once

#include "loop/ownership.h"
#include "task/wait.h"

/* Takes the next to run from wherever it waits, or returns NULL. The loop is held. */
typedef cco_runnable *(*cco_chooser)(cco_loop *loop);

CCO_INLINE cco_runnable *cco_choose_oldest(cco_loop *loop) { return cco_runnable_of(cco_queue_pop(&loop->ready)); }

CCO_INLINE void cco_run_ready(cco_runnable *next, cco_thread *thread) {
    if (next->is_job) {
        cco_job_run((cco_job *)next, thread);
    } else {
        cco_coroutine_resume(cco_coroutine_of(&next->waiter));
    }
}

/* Whether a coroutine that `resumer` ran may pass the thread on by itself. The loop is held. */
CCO_INLINE bool cco_may_pass_on(cco_loop *loop, cco_fiber *resumer) {
    return CCO_LOAD(loop->turns, relaxed) > 0 && resumer == loop->driver;
}

/* If so: takes the oldest in the ready queue, which must then be switched to. NULL if that one needs the driver. */
CCO_INLINE cco_coroutine *cco_take_successor(cco_loop *loop, cco_thread *thread, cco_coroutine *leaving) {
    cco_coroutine *next = cco_coroutine_of(loop->ready.first);
    if (CCO_UNLIKELY(!next || !next->ready.top || next == leaving || next->pinned_to)) return NULL;
    next->resumer = loop->driver;
    cco_queue_pop(&loop->ready);
    CCO_BUMP(loop->turns, -1);
    thread->budget = CCO_BUDGET;
    return next;
}

/* Where the fiber of a coroutine that has ended goes: to the next that is ready, or else to its resumer. A resumer that
 * is an actor's code lends its isolation at each resume, so it must make them all, as it does after a wait. */
CCO_INLINE cco_fiber_exit cco_exit_to_successor(cco_loop *loop, cco_thread *thread, cco_fiber *resumer) {
    bool needs_resumer = cco_events_are_observed() || *cco_fibers_of(thread)->swift_words[CCO_SWIFT_EXECUTOR];
    bool passes_on = !needs_resumer && cco_loop_hold(loop, thread) && cco_may_pass_on(loop, resumer);
    cco_coroutine *next = passes_on ? cco_take_successor(loop, thread, NULL) : NULL;
    if (next) CCO_BUMP(loop->calls, 1);
    cco_loop_let_go(thread); /* or the hold would count for the next code to use this fiber */
    if (!next) return (cco_fiber_exit){resumer, 0};
    return (cco_fiber_exit){next->ready.top, cco_wait_conclude(next->ready.top, thread)};
}

/* Runs up to `turns` entries. A coroutine that waits or ends switches straight to the oldest in the ready queue, which
 * also takes a turn, unless `choose` has cleared `loop->driver`. The caller holds the loop, and must hold it anew
 * afterwards. Returns false if it ran out of work. */
CCO_INLINE bool cco_drive(cco_loop *loop, cco_thread *thread, int turns, cco_chooser choose) {
    CCO_STORE(loop->turns, turns, relaxed);
    do {
        loop->driver = thread->fiber;
        cco_runnable *next = choose(loop);
        if (!next) return false;
        CCO_BUMP(loop->turns, -1);
        cco_run_ready(next, thread);
    } while (cco_loop_hold(loop, thread) && CCO_LOAD(loop->turns, relaxed) > 0);
    return true;
}
