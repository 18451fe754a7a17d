#include "core/wait.h"
#include "fiber/switch.h"
#include "sched/dispatch.h"
#include "sync/generator.h"

CCO_INLINE cco_status check_suspendable(cco_thread *thread) {
    if (CCO_UNLIKELY(!thread->fiber->coroutine)) return CCO_OUTSIDE_COROUTINE;
    if (CCO_CHECKS_QUEUE && cco_dispatch_current_queue() != thread->queue_at_resume) {
        return cco_refuse(CCO_MISUSE, "a coroutine cannot suspend inside DispatchQueue.sync; use queue.await { }");
    }
    return CCO_OK;
}

/* A pinned coroutine hands the thread straight to the next, and returns to its loop only now and then. */
CCO_INLINE cco_status suspend(cco_thread *thread, cco_fiber *fiber, cco_coroutine *coroutine) {
    cco_loop *loop = coroutine->waiter.loop;
    if (CCO_LIKELY(loop && loop->turns > 0 && coroutine->resumer == loop->fiber)) {
        cco_coroutine *next = cco_coroutine_of(loop->ready.first);
        if (CCO_LIKELY(next && next->top && next != coroutine)) {
            cco_queue_pop(&loop->ready);
            loop->turns--;
            coroutine->top = fiber;
            next->resumer = loop->fiber;
            thread->budget = CCO_BUDGET;
            return cco_fiber_suspend(thread, fiber, next->top, cco_wait_conclude(next->top, thread));
        }
    }
    return cco_depart(thread, CCO_PARKED);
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
CCO_NOINLINE static cco_status park_slowly(cco_thread *thread, cco_region *region) {
    cco_fiber *fiber = thread->fiber;
    cco_waiter *waiter = &fiber->coroutine->waiter;
    bool lends_waiter = fiber->generator && region != &cco_root_region;
    if (lends_waiter) set_waiter(region, waiter);
    cco_generators_tie(fiber);
    interrupt_if_cancelled(thread, waiter, region);
    cco_status status = cco_depart(thread, CCO_PARKED);
    cco_generators_untie(fiber);
    if (lends_waiter) set_waiter(region, NULL);
    return status;
}

CCO_INLINE cco_status park(cco_thread *thread, cco_fiber *fiber, cco_region *region, const char *what) {
    fiber->coroutine->fiber->waits_on = what;
    if (CCO_UNLIKELY(fiber->generator || cco_region_is_cancelled(region))) return park_slowly(thread, region);
    return suspend(thread, fiber, fiber->coroutine);
}

static cco_status yield(cco_thread *thread) {
    cco_fiber *fiber = thread->fiber;
    cco_generators_tie(fiber);
    cco_depart(thread, CCO_YIELDED);
    cco_generators_untie(fiber);
    return cco_region_is_cancelled(fiber->region) ? CCO_CANCELLED : CCO_OK;
}

cco_status cco_may_suspend(cco_thread *thread) { return check_suspendable(thread); }

CCO_HOT cco_status cco_depart(cco_thread *thread, cco_departure why) {
    cco_fiber *fiber = thread->fiber;
    cco_coroutine *coroutine = fiber->coroutine;
    coroutine->top = fiber;
    coroutine->departure = why;
    return cco_fiber_suspend(thread, fiber, coroutine->resumer, (uintptr_t)coroutine);
}

cco_status cco_park(cco_thread *thread, cco_region *region, const char *what) {
    return park(thread, thread->fiber, region, what);
}

CCO_HOT cco_status cco_wait_on(cco_thread *thread, cco_lock *lock, cco_waitlist *list, void *slot, cco_region *region,
                               const char *what) {
    cco_status refusal = check_suspendable(thread);
    if (CCO_UNLIKELY(refusal != CCO_OK)) {
        cco_lock_release(lock, thread);
        return refusal;
    }
    cco_fiber *fiber = thread->fiber;
    cco_waiter *waiter = &fiber->coroutine->waiter;
    cco_waiter_arm(waiter, region);
    cco_waitlist_add(list, lock, &fiber->entry, waiter, slot);
    cco_lock_release(lock, thread);
    return park(thread, fiber, region, what);
}

cco_status cco_checkpoint(void) {
    cco_thread *thread = cco_this_thread();
    if (cco_may_proceed(thread)) return CCO_OK;
    bool spent = thread->budget < 0;
    if (spent) thread->budget = CCO_BUDGET;
    if (cco_region_is_cancelled(thread->fiber->region)) return CCO_CANCELLED;
    return spent && check_suspendable(thread) == CCO_OK ? yield(thread) : CCO_OK;
}

cco_status cco_pause(void) {
    cco_thread *thread = cco_this_thread();
    if (cco_region_is_cancelled(thread->fiber->region)) return CCO_CANCELLED;
    cco_status status = check_suspendable(thread);
    if (status == CCO_OK) return yield(thread);
    return status == CCO_OUTSIDE_COROUTINE ? CCO_OK : status;
}

bool cco_is_cancelled(void) {
    cco_thread *thread = cco_this_thread();
    /* A loop that only polls this would otherwise keep its own deadline from firing. */
    if (thread->loop) cco_loop_fire_timers(thread->loop);
    return cco_region_is_cancelled(thread->fiber->region);
}
