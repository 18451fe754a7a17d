/* Taking the running coroutine to another scheduler, and back. */
#include "host/sched.h"
#include "sched/pool.h"
#include "task/pin.h"
#include "task/scheduler.h"
#include "task/wait.h"

typedef struct {
    cco_scheduler *home; /* NULL if the coroutine did not have to move */
    cco_loop *loop;
    uint64_t serial;
    cco_thread *pin;
    uint8_t pinning;
    bool was_confined;
} visit;

cco_status cco_visit_enter(cco_frame *frame, cco_scheduler *scheduler) {
    visit *trip = CCO_FRAME_AS(visit, frame);
    trip->home = NULL;
    cco_status status = cco_checkpoint();
    if (status != CCO_OK) return status;
    cco_thread *thread = cco_this_thread();
    cco_coroutine *coroutine = thread->fiber->coroutine;
    trip->was_confined = coroutine && coroutine->is_confined;
    if (cco_is_simulating(thread)) {
        if (coroutine && scheduler != coroutine->scheduler) coroutine->is_confined = !cco_is_parallel(scheduler);
        return CCO_OK;
    }
    if (!coroutine) return CCO_OUTSIDE_COROUTINE;
    if (coroutine->scheduler->identity == scheduler->identity) return CCO_OK;
    status = cco_may_suspend(thread);
    if (status == CCO_OK) status = scheduler->kind->admit(scheduler);
    if (status != CCO_OK) return status;

    *trip = (visit){coroutine->scheduler, coroutine->ready.waiter.loop, thread->fiber->serial,
                    cco_pin_take(thread), thread->fiber->pinning,       false};
    coroutine->pinned_to = NULL;
    thread->fiber->pinning = CCO_PINS_HIDDEN;
    thread->fiber->serial = 0; /* refuses a generator's yield, which would carry its consumer off to here */
    coroutine->scheduler = scheduler;
    coroutine->ready.waiter.loop = NULL;
    cco_depart(thread, CCO_MOVED);
    return CCO_OK;
}

void cco_visit_leave(cco_frame *frame) {
    visit *trip = CCO_FRAME_AS(visit, frame);
    cco_thread *thread = cco_this_thread();
    cco_coroutine *coroutine = thread->fiber->coroutine;
    if (!coroutine) return; /* a simulation lets any code visit */
    coroutine->is_confined = trip->was_confined;
    if (!trip->home) return;
    cco_scheduler *visited = coroutine->scheduler;
    visited->kind->dismiss(visited, coroutine->ready.waiter.loop);
    coroutine->scheduler = trip->home;
    coroutine->ready.waiter.loop = trip->loop;
    coroutine->pinned_to = trip->pin;
    thread->fiber->pinning = trip->pinning;
    thread->fiber->serial = trip->serial;
    cco_depart(thread, CCO_MOVED);
    cco_pin_give_back(trip->pin);
}
