/* What a call that need not wait still does: notice cancellation, and now and then let the others run. */
#include "loop/ownership.h"
#include "task/pin.h"
#include "task/runnable.h"
#include "task/scheduler.h"
#include "task/scope.h"
#include "task/wait.h"

CCO_NOINLINE static void yield_tied_and_pinned(cco_thread *thread, cco_fiber *fiber) {
    cco_generators_tie(fiber);
    cco_thread *pin = cco_pin_take(thread);
    cco_depart(thread, CCO_YIELDED);
    cco_pin_give_back(pin);
    cco_generators_untie(fiber);
}

CCO_INLINE cco_status yield(cco_thread *thread) {
    cco_fiber *fiber = thread->fiber;
    if (CCO_UNLIKELY(cco_may_be_pinned(thread, fiber))) {
        yield_tied_and_pinned(thread, fiber);
    } else {
        cco_depart(thread, CCO_YIELDED);
    }
    return cco_region_is_cancelled(fiber->region) ? CCO_CANCELLED : CCO_OK;
}

/* The caller may hold any lock, so the callbacks that its loop's timers set off must not run on its stack. */
static void fire_timers_here(cco_loop *loop) {
    cco_callbacks outer = cco_callbacks_put_off();
    cco_loop_fire_timers(loop);
    cco_deferred *calls = cco_callbacks_resume(outer);
    if (calls && cco_job_submit(loop->scheduler, cco_callbacks_run, calls, NULL) != CCO_OK)
        cco_callbacks_run(calls, NULL);
}

/* Code that never lets go of its thread would keep its own deadline from firing. And the body of a generator hears of
 * its consumer's cancellation only while the two are tied. */
static void notice_cancellation(cco_thread *thread) {
    cco_fiber *fiber = thread->fiber;
    if (cco_is_timed(fiber) && thread->loop && thread->loop->scheduler) fire_timers_here(thread->loop);
    for (cco_fiber *body = fiber; body->generator; body = body->consumer) {
        if (!cco_region_is_cancelled(body->consumer->region) || cco_region_is_cancelled(body->own_region)) continue;
        cco_generators_tie(fiber);
        cco_generators_untie(fiber);
        break;
    }
}

static cco_status status_of(cco_region *region) {
    if (region->pending_error) return CCO_ERROR_PENDING;
    return cco_region_is_cancelled(region) ? CCO_CANCELLED : CCO_OK;
}

/* A generator's step that does not wait must not suspend its consumer, who may hold a lock. The budget stays spent, so
 * the consumer's next call yields instead. */
static void go_on_in_step(cco_thread *thread) {
    if (thread->budget > -CCO_BUDGET) return;
    thread->budget = -1;
    notice_cancellation(thread);
}

/* It races with the thread's own count, which may undo it; the caller then asks again. It writes only the upper half,
 * so the lower one goes on counting calls, and a request that is refused leaves no trace. */
__attribute__((no_sanitize("thread"))) CCO_NOINLINE void cco_ask_to_yield(cco_thread *thread) {
    typedef int16_t __attribute__((may_alias)) half;
    ((volatile half *)&thread->budget)[__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__] = -1;
}

/* A request is meant for a balanced pool's worker. It may find the thread in a loop that promises an order, such as a
 * cco_run inside a job, or find a later thread that has the same record. And a coroutine that was launched at once is
 * promised a whole budget before its launcher goes on. */
bool cco_budget_is_spent(cco_thread *thread) {
    cco_coroutine *coroutine = thread->fiber->coroutine;
    bool obeys = thread->loop && thread->loop->is_movable && (!coroutine || coroutine->resumer == thread->root);
    if (!obeys) thread->budget = (int16_t)thread->budget;
    return thread->budget < 0;
}

/* A cancelled caller yields too, or a loop that ignores its cancellation would keep the thread for ever. */
CCO_RARE static cco_status check_slowly(void) {
    cco_thread *thread = cco_this_thread();
    cco_region *region = thread->fiber->region;
    if (!cco_budget_is_spent(thread)) return status_of(region);
    if (region->is_in_step && !cco_is_exploring(thread)) {
        go_on_in_step(thread);
        return status_of(region);
    }
    if (cco_may_suspend(thread) == CCO_OK) {
        yield(thread);
    } else {
        thread->budget = cco_tasks_of(thread)->full_budget;
        cco_take_reason(); /* a yield that cannot be made is no failure */
    }
    return status_of(region);
}

cco_status cco_checkpoint(void) {
    return CCO_LIKELY(cco_may_proceed(cco_thread_if_attached())) ? CCO_OK : check_slowly();
}

cco_status cco_pause(void) {
    cco_thread *thread = cco_this_thread();
    if (!cco_region_is_clear(thread->fiber->region)) return cco_checkpoint();
    cco_status status = cco_may_suspend(thread);
    if (status != CCO_OK) return status == CCO_OUTSIDE_COROUTINE ? CCO_OK : status;
    cco_tasks_of(thread)->has_paused = true;
    return yield(thread);
}

cco_status cco_give_way_after(cco_status outcome) {
    if (outcome == CCO_OK) cco_checkpoint(); /* a cancellation is for the next call to report */
    return outcome;
}

bool cco_is_cancelled(void) {
    cco_thread *thread = cco_this_thread();
    notice_cancellation(thread);
    return cco_region_is_cancelled(thread->fiber->region);
}

cco_status cco_check_cancellation(void) {
    cco_thread *thread = cco_this_thread();
    notice_cancellation(thread);
    return status_of(thread->fiber->region);
}
