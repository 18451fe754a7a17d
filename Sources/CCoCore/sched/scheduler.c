/* Which scheduler a coroutine gets, and visits to another. */
#include "sched/scheduler.h"
#include "core/wait.h"
#include "sched/dispatch.h"
#include "sched/resume.h"

typedef struct {
    cco_scheduler *home; /* NULL if the coroutine did not have to move */
    cco_loop *loop;
    uint64_t serial;
} visit;

static bool is_simulating(cco_thread *thread) { return thread->loop && thread->loop->is_simulated; }

static cco_status hand_to(cco_scheduler *scheduler, cco_coroutine *coroutine, bool at_once) {
    CCO_STORE(coroutine->home, scheduler, relaxed);
    cco_status status = scheduler->kind->admit(scheduler);
    if (status != CCO_OK) return status;
    coroutine->scheduler = scheduler;
    scheduler->kind->submit(scheduler, coroutine, at_once);
    if (at_once) cco_coroutine_resume(coroutine);
    return CCO_OK;
}

cco_status cco_scheduler_take(cco_scheduler *scheduler, cco_coroutine *coroutine, cco_thread *thread, cco_start start) {
    bool at_once = start == CCO_START_AT_ONCE;
    if (is_simulating(thread) && start != CCO_START_UNSIMULATED) {
        return hand_to(thread->loop->scheduler, coroutine, at_once);
    }
    cco_coroutine *launcher = thread->fiber->coroutine;
    if (launcher && (!scheduler || scheduler->identity == launcher->scheduler->identity)) {
        return hand_to(launcher->scheduler, coroutine, at_once);
    }
    if (scheduler) return hand_to(scheduler, coroutine, at_once && scheduler->identity == cco_dispatch_own_queue());

    void *queue = cco_dispatch_own_queue();
    if (!queue) return hand_to(cco_pool_shared(), coroutine, false);
    cco_scheduler *executor = cco_executor_for_queue(queue);
    cco_status status = hand_to(executor, coroutine, at_once);
    cco_executor_release(executor);
    return status;
}

cco_scheduler *cco_scheduler_current(void) {
    cco_coroutine *coroutine = cco_coroutine_current();
    return coroutine ? coroutine->scheduler : NULL;
}

cco_status cco_visit_enter(cco_frame *frame, cco_scheduler *scheduler) {
    visit *trip = CCO_FRAME_AS(visit, frame);
    trip->home = NULL;
    cco_status status = cco_checkpoint();
    if (status != CCO_OK) return status;
    cco_thread *thread = cco_this_thread();
    cco_coroutine *coroutine = thread->fiber->coroutine;
    if (is_simulating(thread)) return CCO_OK;
    if (!coroutine) return CCO_OUTSIDE_COROUTINE;
    if (coroutine->scheduler->identity == scheduler->identity) return CCO_OK;
    status = cco_may_suspend(thread);
    if (status == CCO_OK) status = scheduler->kind->admit(scheduler);
    if (status != CCO_OK) return status;

    *trip = (visit){coroutine->scheduler, coroutine->waiter.loop, thread->fiber->serial};
    thread->fiber->serial = 0; /* refuses a generator's yield, which would carry its consumer off to here */
    coroutine->scheduler = scheduler;
    coroutine->waiter.loop = NULL;
    cco_depart(thread, CCO_MOVED);
    return CCO_OK;
}

void cco_visit_leave(cco_frame *frame) {
    visit *trip = CCO_FRAME_AS(visit, frame);
    if (!trip->home) return;
    cco_thread *thread = cco_this_thread();
    cco_coroutine *coroutine = thread->fiber->coroutine;
    cco_scheduler *visited = coroutine->scheduler;
    visited->kind->dismiss(visited, coroutine->waiter.loop);
    coroutine->scheduler = trip->home;
    coroutine->waiter.loop = trip->loop;
    thread->fiber->serial = trip->serial;
    cco_depart(thread, CCO_MOVED);
}
