/* What a ready queue holds: a coroutine, or a job that is simply called. */
#pragma once

#include "base/spares.h"
#include "base/thread.h"
#include "host/task.h"
#include "loop/loop.h"

/* This layer's part of a thread's record, which is the last. */
typedef struct {
    cco_loop_state below;
    int32_t full_budget; /* what `budget` starts at: CCO_BUDGET, or 0 in an exploration */
    bool has_paused;     /* set by cco_pause, for an exploration */
    cco_spares spare_coroutines;
    cco_spares spare_jobs;
    cco_coroutine *resubmitting; /* these three are resume.c's */
    unsigned resume_depth;
    void *queue_at_resume;
    _Atomic unsigned pins; /* coroutines that must come back to this thread; see pin.h */
} cco_task_state;

CCO_INLINE cco_task_state *cco_tasks_of(cco_thread *thread) { return (cco_task_state *)thread; }

typedef struct cco_runnable cco_runnable;
struct cco_runnable {
    cco_waiter waiter; /* first, so that a queue of waiters is a queue of these */
    /* Where a switch continues it: a coroutine's own fiber, or a generator's. NULL for a job, and for a coroutine that
     * has not started; those two need a driver. */
    cco_fiber *top;
    bool is_job;
    bool is_swifts;   /* a job's: its object is a Swift job */
    bool has_moved;   /* from one pool worker's backlog to another's */
    uint8_t priority; /* in a pool's backlog */
    uint32_t arrow;   /* the trace's number for what made it ready, or 0 */
};

typedef struct {
    cco_runnable ready;
    cco_job_body body;
    void *object;
    void *context;
    cco_scheduler *scheduler;
} cco_job;

CCO_INLINE cco_runnable *cco_runnable_of(cco_waiter *waiter) { return (cco_runnable *)waiter; }

__attribute__((weak)) uint64_t swift_task_getJobTaskId(void *job);

/* The number by which Swift's own tools know the Task, or 0. Only before the job's body is called. */
CCO_INLINE uint64_t cco_job_task(const cco_job *job) {
    return job->ready.is_swifts && swift_task_getJobTaskId ? swift_task_getJobTaskId(job->object) : 0;
}

/* Calls the job's body, and frees the job. */
void cco_job_run(cco_job *job, cco_thread *thread);

/* Putting off the callbacks of cco_call_outside, for code that must wake waiters where no user code may run. */

/* Between these two, cco_call_outside only queues its calls. The second returns them, or NULL if there were none. */
cco_callbacks cco_callbacks_put_off(void);
cco_deferred *cco_callbacks_resume(cco_callbacks outer);
/* Makes those calls and frees them. It has the shape of a job's body. */
void cco_callbacks_run(void *calls, void *unused);
