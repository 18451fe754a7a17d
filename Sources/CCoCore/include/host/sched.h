/* Launching, and the schedulers. */
#pragma once

#include "base.h"

CCO_HOST_BEGIN

typedef struct {
    cco_completion entry;
    void *CCO_NULLABLE context; /* NULL gives the entry the coroutine */
    cco_site site;
    size_t stack_size;                 /* 0 for the default */
    cco_group *CCO_NULLABLE group;     /* its parent; the caller has joined it with cco_group_admit */
    cco_channel *CCO_NULLABLE mailbox; /* makes it an actor */
    bool detached;                     /* it has no parent */
    bool shielded;                     /* its parent's cancellation does not reach it */
} cco_launch_options;

typedef enum {
    CCO_START_LATER,
    CCO_START_AT_ONCE,    /* if the caller is on that scheduler */
    CCO_START_UNSIMULATED /* on the given scheduler even inside a simulation */
} cco_start;

/* It must be started, or ended. It holds a reference until it ends. */
cco_coroutine *cco_coroutine_create(const cco_launch_options *options, const char *CCO_NULLABLE name);
void cco_coroutine_start(cco_coroutine *coroutine, cco_scheduler *CCO_NULLABLE scheduler, cco_start start);

/* `submit` must see that cco_coroutine_resume is called. `object` is a retained Swift object that this takes over.
 * With no `identity` it serves one coroutine alone, whose children start elsewhere. */
cco_scheduler *cco_executor_create(void (*CCO_NULLABLE submit)(void *object, cco_coroutine *coroutine), void *object,
                                   const void *CCO_NULLABLE identity);
cco_scheduler *cco_executor_for_queue(void *dispatch_queue);
void cco_executor_release(cco_scheduler *scheduler);
/* For tests: a balanced pool that moves a coroutine at every wait, and its workers between threads all the time. */
cco_scheduler *cco_pool_create_restless(size_t threads);
cco_scheduler *cco_pool_shared(void);
/* The calling coroutine's, valid while it stays there. */
cco_scheduler *CCO_NULLABLE cco_scheduler_current(void);
/* The calling code's simulation or pool, or else the shared pool. */
cco_scheduler *cco_scheduler_for_jobs(void);

/* Swift's runtime gives it each job that has no executor of its own. */
typedef void (*cco_enqueue_hook)(void *job, void *original);
/* It is refused if the runtime has no such hook, or if that is set already. */
cco_status cco_swift_set_enqueue_hook(cco_enqueue_hook hook);
/* Starts the pool's threads and the one that keeps time, since an executor has no way to refuse a job later. */
cco_status cco_default_executor_prepare(cco_scheduler *pool);

/* Takes the calling coroutine to `scheduler`, and back to where it was. */
cco_status cco_visit_enter(cco_frame *frame, cco_scheduler *scheduler);
void cco_visit_leave(cco_frame *frame);

typedef enum {
    CCO_DESCENDANTS_GO_ON,
    CCO_DESCENDANTS_FINISH, /* they are waited for, and the actors among them are closed last */
    CCO_DESCENDANTS_CANCEL  /* and then waited for */
} cco_descendants_fate;

/* Leaving settles what becomes of the coroutines that were launched since entering, and of theirs. */
void cco_descendants_enter(cco_frame *frame);
void cco_descendants_leave(cco_frame *frame, cco_descendants_fate fate);

/* cco_run, with a launch site. */
cco_status cco_run_at(cco_site site, cco_body body, void *context);

/* Each lane has its own queue and its own limit on threads, so work that is stuck in one holds up no other. */
typedef enum { CCO_LANE_USER, CCO_LANE_FILES, CCO_LANE_LOOKUPS, CCO_LANES } cco_lane;
/* Runs `work` on a thread that may block. A lane starts its work in order. */
cco_status cco_blocking_submit(cco_lane which, cco_action work, void *context);
/* Whether the caller is a coroutine that would hold up only itself by blocking: its pool would hand the rest of its
 * worker to another thread, and no coroutine is pinned to this one. */
bool cco_may_block(void);

CCO_HOST_END
