/* A wait has three steps: arm the waiter, sign up with a source, and park. wake.c and resume.c continue from there. */
#include "task/wait.h"
#include "base/dispatch.h"
#include "fiber/switch.h"
#include "task/drive.h"
#include "task/pin.h"
#include "task/scheduler.h"
#include "task/scope.h"

/* The main queue has no loop of ours, but keeps to one thread for as long as the main thread serves it. */
CCO_NOINLINE static cco_status check_pinned_without_loop(cco_fiber *fiber) {
    if (!cco_is_pinned(fiber)) return CCO_OK;
    cco_coroutine *coroutine = fiber->coroutine;
    if (coroutine->scheduler->identity == cco_dispatch_main_queue() && cco_dispatch_can_serve_main()) return CCO_OK;
    return cco_refuse(CCO_MISUSE, "this scheduler cannot keep a coroutine on one thread, so it cannot wait in "
                                  "co_pinned or in an isolated deinit");
}

CCO_INLINE cco_status check_suspendable(cco_thread *thread) {
    cco_coroutine *coroutine = thread->fiber->coroutine;
    if (CCO_UNLIKELY(!coroutine)) return CCO_OUTSIDE_COROUTINE;
    if (CCO_CHECKS_QUEUE && cco_dispatch_current_queue() != cco_tasks_of(thread)->queue_at_resume) {
        return cco_refuse(CCO_MISUSE, "a coroutine cannot suspend inside DispatchQueue.sync; use queue.await { }");
    }
    if (CCO_LIKELY(coroutine->ready.waiter.loop) || !cco_may_be_pinned(thread, thread->fiber)) return CCO_OK;
    return check_pinned_without_loop(thread->fiber);
}

/* Before it arms. A coroutine that cannot hold its loop is a stray; see wake.c. */
CCO_INLINE void hold_own_loop(cco_thread *thread, cco_coroutine *coroutine) {
    cco_loop *loop = coroutine->ready.waiter.loop;
    if (!loop || CCO_LIKELY(cco_loop_hold(loop, thread))) return;
    coroutine->strayed_from = loop;
    coroutine->ready.waiter.loop = NULL;
}

CCO_NOINLINE static cco_status switch_with_care(cco_thread *thread, cco_fiber *from, cco_fiber *to) {
    return cco_fiber_suspend(thread, from, to, cco_wait_conclude(to, thread));
}

CCO_NOINLINE static cco_status report_and_switch(cco_thread *thread, cco_fiber *from, cco_coroutine *next) {
    cco_event_deliver(thread, CCO_EVENT_PARK, from->coroutine);
    cco_event_deliver(thread, CCO_EVENT_TAKE_OVER, next);
    return switch_with_care(thread, from, next->ready.top);
}

CCO_INLINE cco_status switch_to(cco_coroutine *next, cco_thread *thread, cco_fiber *fiber) {
    cco_fiber *to = next->ready.top;
    fiber->coroutine->ready.top = fiber;
    if (CCO_UNLIKELY(cco_events_are_observed())) return report_and_switch(thread, fiber, next);
    bool was_interrupted = CCO_LOAD(next->ready.waiter.claim, relaxed) == CCO_INTERRUPTED;
    if (CCO_UNLIKELY(was_interrupted || !cco_switch_is_plain(thread, to))) return switch_with_care(thread, fiber, to);
    return cco_switch_stacks_for_status(fiber, to, cco_wait_take_status(to), thread);
}

/* The next to run may be one that has not started, such as the child that this one waits for. Only the driver can
 * prepare the thread for that. */
CCO_HOT static cco_status start_next(cco_thread *thread, cco_loop *loop) {
    if (!cco_fibers_of(thread)->prepared) return cco_depart(thread, CCO_PARKED);
    if (!loop->ready.first && loop->supply) loop->supply(loop);
    cco_runnable *first = cco_runnable_of(loop->ready.first);
    if (first && !first->top && !first->is_job) cco_coroutine_bind_to_spare(cco_coroutine_of(&first->waiter), thread);
    cco_coroutine *next = cco_take_successor(loop, thread, thread->fiber->coroutine);
    return next ? switch_to(next, thread, thread->fiber) : cco_depart(thread, CCO_PARKED);
}

/* Switches straight to the next coroutine, and returns to the loop's driver only now and then. */
CCO_INLINE cco_status switch_to_next(cco_thread *thread, cco_fiber *fiber, cco_coroutine *coroutine, cco_loop *loop) {
    if (CCO_UNLIKELY(!cco_may_pass_on(loop, coroutine->resumer))) return cco_depart(thread, CCO_PARKED);
    cco_coroutine *next = cco_take_successor(loop, thread, coroutine);
    return CCO_LIKELY(next) ? switch_to(next, thread, fiber) : start_next(thread, loop);
}

/* For a cancellation that came before the waiter was armed, and so found nothing to claim. */
static void interrupt_if_cancelled(cco_thread *thread, cco_waiter *waiter, cco_region *region) {
    if (cco_region_is_cancelled(region) && cco_waiter_interrupt(waiter, region)) cco_wake(thread, waiter);
}

static void set_waiter(cco_region *region, cco_waiter *waiter) {
    cco_spin_lock(&region->lock);
    region->waiter = waiter;
    cco_spin_unlock(&region->lock);
}

/* Also the way for a generator's body, which its consumer's cancellation reaches only while it waits. */
CCO_RARE static cco_status park_slowly(cco_thread *thread, cco_region *region) {
    cco_fiber *fiber = thread->fiber;
    cco_waiter *waiter = &fiber->coroutine->ready.waiter;
    bool lends_waiter = fiber->generator && region != &cco_root_region;
    if (lends_waiter) set_waiter(region, waiter);
    cco_generators_tie(fiber);
    interrupt_if_cancelled(thread, waiter, region);
    cco_thread *pin = cco_pin_take(thread);
    cco_status status = cco_depart(thread, CCO_PARKED);
    cco_pin_give_back(pin);
    cco_generators_untie(fiber);
    if (lends_waiter) set_waiter(region, NULL);
    return status;
}

CCO_INLINE cco_status park(cco_thread *thread, cco_fiber *fiber, cco_coroutine *coroutine, cco_region *region) {
    cco_loop *loop = coroutine->ready.waiter.loop;
    if (CCO_LIKELY(loop)) cco_count_calls(loop, thread);
    if (CCO_UNLIKELY(cco_may_be_pinned(thread, fiber) || cco_region_is_cancelled(region))) {
        return park_slowly(thread, region);
    }
    return CCO_LIKELY(loop) ? switch_to_next(thread, fiber, coroutine, loop) : cco_depart(thread, CCO_PARKED);
}

CCO_INLINE void describe_wait(cco_thread *thread, cco_coroutine *coroutine, const char *what) {
    coroutine->waits_on = what;
    coroutine->waiting_since = thread->coarse_now;
}

CCO_INLINE cco_status sign_up_and_park(cco_thread *thread, cco_lock *lock, cco_waitlist *list, void *slot,
                                       cco_region *region, const char *what) {
    cco_fiber *fiber = thread->fiber;
    cco_coroutine *coroutine = fiber->coroutine;
    describe_wait(thread, coroutine, what);
    cco_waitlist_add(list, lock, &fiber->entry, &coroutine->ready.waiter, slot);
    cco_waiter_arm(&coroutine->ready.waiter, region);
    cco_lock_release(lock, thread);
    return park(thread, fiber, coroutine, region);
}

CCO_HOT static cco_status check_and_wait(cco_thread *thread, cco_lock *lock, cco_waitlist *list, void *slot,
                                         cco_region *region, const char *what) {
    cco_status refusal = check_suspendable(thread);
    if (CCO_UNLIKELY(refusal != CCO_OK)) {
        cco_lock_release(lock, thread);
        return refusal;
    }
    hold_own_loop(thread, thread->fiber->coroutine);
    return sign_up_and_park(thread, lock, list, slot, region, what);
}

CCO_HOT cco_status cco_may_suspend(cco_thread *thread) { return check_suspendable(thread); }

CCO_HOT cco_status cco_depart(cco_thread *thread, cco_departure why) {
    cco_fiber *fiber = thread->fiber;
    cco_coroutine *coroutine = fiber->coroutine;
    coroutine->ready.top = fiber;
    coroutine->departure = why;
    cco_event_report(thread, CCO_EVENT_PARK + why, coroutine);
    /* Once it has parked on a loop, another thread may take it, run it and free it. So its resumer is not told. */
    bool is_the_loops = why == CCO_PARKED && coroutine->ready.waiter.loop;
    return cco_fiber_suspend(thread, fiber, coroutine->resumer, is_the_loops ? 0 : (uintptr_t)coroutine);
}

/* Its only calls are last ones, so it saves no registers. */
CCO_HOT cco_status cco_wait_on(cco_thread *thread, cco_lock *lock, cco_waitlist *list, void *slot, cco_region *region,
                               const char *what) {
    cco_coroutine *coroutine = thread->fiber->coroutine;
    cco_loop *loop = CCO_LIKELY(coroutine) ? coroutine->ready.waiter.loop : NULL;
    if (CCO_CHECKS_QUEUE || CCO_UNLIKELY(!loop || loop != thread->loop || !cco_loop_try_hold(loop, thread))) {
        return check_and_wait(thread, lock, list, slot, region, what);
    }
    return sign_up_and_park(thread, lock, list, slot, region, what);
}

cco_waiter *cco_wait_arm(cco_thread *thread, cco_region *region) {
    cco_coroutine *coroutine = thread->fiber->coroutine;
    hold_own_loop(thread, coroutine);
    cco_waiter_arm(&coroutine->ready.waiter, region);
    return &coroutine->ready.waiter;
}

cco_status cco_park(cco_thread *thread, cco_region *region, const char *what) {
    describe_wait(thread, thread->fiber->coroutine, what);
    return park(thread, thread->fiber, thread->fiber->coroutine, region);
}

void cco_wait_give_up(cco_thread *thread) {
    cco_coroutine *coroutine = thread->fiber->coroutine;
    if (coroutine->strayed_from) coroutine->ready.waiter.loop = coroutine->strayed_from;
    coroutine->strayed_from = NULL;
    cco_loop_let_go(thread);
}

cco_loop *cco_loop_serving(cco_coroutine *coroutine) {
    if (coroutine && coroutine->ready.waiter.loop) return coroutine->ready.waiter.loop;
    return coroutine && coroutine->strayed_from ? coroutine->strayed_from : cco_background_loop();
}

cco_status cco_timer_start(cco_timer *timer, cco_thread *thread, int64_t due, cco_timer_fire fire) {
    /* A generator may outlive its consumer's loop, so it uses that only where the time is virtual. */
    bool is_simulated = cco_is_simulating(thread);
    cco_coroutine *coroutine = thread->fiber->generator ? NULL : thread->fiber->coroutine;
    cco_loop *loop = is_simulated ? thread->loop : cco_loop_serving(coroutine);
    if (!loop) return CCO_OUT_OF_RESOURCES;
    cco_timer_start_on(timer, loop, due, fire);
    return CCO_OK;
}
