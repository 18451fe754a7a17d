/* What ties a coroutine to the Swift Task that runs its async code; see sync/task_link.c. */
#pragma once

#include "base.h"

CCO_HOST_BEGIN

typedef struct cco_task_link cco_task_link;

/* The first job that it is offered names its Task, which must be retained for it until cco_task_link_retire. */
cco_task_link *cco_task_link_create(void);
/* After the last call. It gives up the Task. */
void cco_task_link_retire(cco_task_link *link);
void cco_task_link_release(cco_task_link *link);
/* From any thread. Queues the job for the coroutine; or returns false for one that some other thread should run. */
bool cco_task_link_offer(cco_task_link *link, void *job);
/* From any thread, when the Task has done its call. Its next job is not queued: running that one starts the next call.
 */
void cco_task_link_report_idle(cco_task_link *link);

/* Between these two the Task sees the calling code's task-local values, and is cancelled when that code is.
 * The second returns false if that has happened. `is_monitored` is what cco_may_block says. */
void cco_task_link_begin(cco_task_link *link, bool is_monitored);
bool cco_task_link_end(cco_task_link *link);
/* During a call: notes that the call cannot end before this coroutine, which its async code is about to enter. */
void cco_task_link_adopt(cco_task_link *link, cco_coroutine *entered);
/* Waits for the next job, even if the caller is cancelled. NULL means that the Task has reported itself idle. */
void *CCO_NULLABLE cco_task_link_await_job(cco_task_link *link);
/* Between calls: a job that is still queued, or NULL. */
void *CCO_NULLABLE cco_task_link_take_job(cco_task_link *link);

/* Whether one of Swift's jobs is a Task, by the kind in its flags, which are part of the stable ABI. */
static inline bool cco_job_is_task(const void *job) { return ((const uint8_t *)job)[4 * sizeof(void *)] == 0; }

/* CCO_OK if the calling code could wait now, or else why it could not. */
cco_status cco_check_may_wait(void);

/* For a call from async code that need not wait. Now and then it is true, if the Task is on a thread that has
 * coroutines and timers to serve, and the Task must then yield. */
bool cco_task_must_yield(void);
/* Before a Task yields. If a coroutine is running that Task, it will yield too. */
void cco_task_end_turn(void);

CCO_HOST_END
