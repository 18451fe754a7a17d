/* What a ready queue holds: a coroutine, or a job that is simply called. */
#pragma once

#include "fiber/fiber.h"
#include "host/task.h"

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
