/* The one place that runs what is ready. A scheduler that has a loop only says who is next. */
#pragma once

#include "loop/ownership.h"
#include "task/coroutine.h"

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

/* Runs up to `turns` entries. A coroutine that waits switches straight to the oldest in the ready queue, which also
 * takes a turn, unless `choose` has cleared `loop->driver`. The caller holds the loop, and must hold it anew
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
