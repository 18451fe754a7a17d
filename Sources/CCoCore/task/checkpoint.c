/* What a call that need not wait still does: notice cancellation, and now and then let the others run. */
#include "loop/ownership.h"
#include "task/pin.h"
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

/* An exploration must get its thread back even from a loop that ignores cancellation. */
CCO_NOINLINE static cco_status report_cancellation(cco_thread *thread) {
    if (!cco_is_exploring(thread)) return CCO_CANCELLED;
    if (cco_may_suspend(thread) == CCO_OK) {
        yield(thread);
    } else {
        cco_take_reason();
    }
    return CCO_CANCELLED;
}

/* Nothing waits for a thread that has lost its loop. A coroutine that is still slow would only take the loop's next
 * thread too, so it stays; a quick one goes back, and frees this one. */
static bool may_keep_thread(cco_thread *thread) {
    cco_loop *loop = thread->loop;
    if (!loop || !loop->is_movable || cco_loop_is_driven_by(loop, thread) || thread->pins > 0) return false;
    cco_coroutine *coroutine = thread->fiber->coroutine;
    if (!coroutine || coroutine->ready.waiter.loop != loop) return false; /* its own scheduler may be waiting */
    if (coroutine->resumer != thread->root) return false;                 /* so is whoever launched it at once */
    if (!loop->scheduler->kind->can_spare_thread(loop->scheduler)) return false;
    int64_t earlier = thread->coarse_now;
    thread->coarse_now = cco_coarse_clock();
    return thread->coarse_now != earlier;
}

CCO_RARE static cco_status check_slowly(void) {
    cco_thread *thread = cco_this_thread();
    bool spent = thread->budget < 0;
    if (spent) thread->budget = thread->full_budget;
    if (cco_region_is_cancelled(thread->fiber->region)) return report_cancellation(thread);
    if (!spent || may_keep_thread(thread)) return CCO_OK;
    if (cco_may_suspend(thread) == CCO_OK) {
        /* Only here: calls by code that cannot yield would hide from a monitor that it holds the loop up. */
        if (thread->loop) CCO_BUMP(thread->loop->calls, CCO_BUDGET);
        return yield(thread);
    }
    cco_take_reason(); /* a yield that cannot be made is no failure */
    return CCO_OK;
}

cco_status cco_checkpoint(void) {
    return CCO_LIKELY(cco_may_proceed(cco_thread_if_attached())) ? CCO_OK : check_slowly();
}

cco_status cco_pause(void) {
    cco_thread *thread = cco_this_thread();
    if (cco_region_is_cancelled(thread->fiber->region)) return report_cancellation(thread);
    cco_status status = cco_may_suspend(thread);
    if (status != CCO_OK) return status == CCO_OUTSIDE_COROUTINE ? CCO_OK : status;
    thread->has_paused = true;
    return yield(thread);
}

cco_status cco_give_way_after(cco_status outcome) {
    if (outcome == CCO_OK) cco_checkpoint(); /* a cancellation is for the next call to report */
    return outcome;
}

bool cco_is_cancelled(void) {
    cco_thread *thread = cco_this_thread();
    /* A loop that only polls this would otherwise keep its own deadline from firing. */
    if (thread->loop) cco_loop_fire_timers(thread->loop);
    return cco_region_is_cancelled(thread->fiber->region);
}
