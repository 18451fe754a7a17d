/* How a coroutine waits. Every suspending call goes through here. */
#pragma once

#include "base/lock.h"
#include "loop/loop.h"
#include "loop/ownership.h"
#include "task/coroutine.h"

/* Calls that a coroutine may make without waiting before it must yield. Lower, and a busy pipeline pays for the
 * switches; higher, and timers run late. Guessed, then checked on the pipeline workload. */
enum { CCO_BUDGET = 512 };

/* cco_checkpoint's fast path. When it returns false, call that. */
CCO_INLINE bool cco_may_proceed(cco_thread *thread) {
    if (CCO_UNLIKELY(!thread)) return false;
    thread->budget = (int32_t)((uint32_t)thread->budget - 1); /* unsigned, so that it is one instruction */
    if (CCO_UNLIKELY(thread->budget < 0)) return false;
    return cco_region_is_clear(thread->fiber->region);
}

/* From any thread: has the coroutine that is running there yield at its next call. */
void cco_ask_to_yield(cco_thread *thread);
/* For a thread whose budget has gone below zero: whether that stands. */
bool cco_budget_is_spent(cco_thread *thread);

/* At the end of a coroutine's turn. Calls by code that cannot yield are never counted: they would hide from a monitor
 * that it holds the loop up. */
CCO_INLINE void cco_count_calls(cco_loop *loop, cco_thread *thread) {
    CCO_BUMP(loop->calls, (uint16_t)(CCO_BUDGET + 1 - thread->budget));
}

/* In an exploration a switch may come after a call has taken effect as well as before, since on a pool the coroutine
 * that the call wakes may outrun the caller. Ask only once cco_may_proceed has said no, which there it always does. */
CCO_INLINE bool cco_is_exploring(cco_thread *thread) { return cco_tasks_of(thread)->full_budget == 0; }
cco_status cco_give_way_after(cco_status outcome);

/* CCO_OK, or why the running code cannot suspend. */
cco_status cco_may_suspend(cco_thread *thread);

/* With `lock` held: joins `list`, unlocks, and waits until it is claimed or `region` is cancelled.
 * cco_root_region makes a wait that nothing interrupts. */
cco_status cco_wait_on(cco_thread *thread, cco_lock *lock, cco_waitlist *list, void *slot, cco_region *region,
                       const char *what);

/* A wait on several sources, after cco_may_suspend: arm, sign up with each source, and park. No user code may run in
 * between. To give up instead of parking, win cco_waiter_interrupt and call cco_wait_give_up. */
cco_waiter *cco_wait_arm(cco_thread *thread, cco_region *region);
cco_status cco_park(cco_thread *thread, cco_region *region, const char *what);
void cco_wait_give_up(cco_thread *thread);

/* The coroutine's loop, or else the background loop. NULL, with a reason, if that cannot start. */
cco_loop *cco_loop_serving(cco_coroutine *coroutine);
/* On the loop that serves the calling code. */
cco_status cco_timer_start(cco_timer *timer, cco_thread *thread, int64_t due, cco_timer_fire fire);

/* Switches back to the coroutine's resumer, which acts on `why`. */
cco_status cco_depart(cco_thread *thread, cco_departure why);

/* The end of cco_wait_on, done by whoever switches to the fiber so that the switch can return straight into the
 * caller's code: a return after a switch is always mispredicted. This one is for a wait that was not interrupted. */
CCO_INLINE cco_status cco_wait_take_status(cco_fiber *fiber) {
    cco_status status = fiber->entry.status;
    fiber->entry.status = CCO_OK;
    fiber->entry.waiter = NULL;
    return status;
}

/* The same for any wait. */
CCO_INLINE cco_status cco_wait_conclude(cco_fiber *fiber, cco_thread *thread) {
    cco_entry *entry = &fiber->entry;
    if (!entry->waiter) return CCO_OK;
    if (CCO_UNLIKELY(CCO_LOAD(entry->waiter->claim, relaxed) == CCO_INTERRUPTED)) {
        cco_entry_withdraw(entry, thread);
        entry->status = CCO_CANCELLED;
    }
    return cco_wait_take_status(fiber);
}

/* How a waiter that has been claimed becomes ready to run. */

/* After the unlock. The waiter's frame may be gone as soon as this is called. */
CCO_INLINE void cco_wake(cco_thread *thread, cco_waiter *waiter) {
    if (CCO_UNLIKELY(cco_events_are_observed() || !cco_loop_try_deliver(waiter->loop, thread, waiter))) {
        waiter->wake(waiter);
    }
}

CCO_INLINE void cco_wake_each(cco_thread *thread, cco_queue claimed) {
    for (cco_waiter *waiter; (waiter = cco_queue_pop(&claimed));) cco_wake(thread, waiter);
}

/* A coroutine's wake function. */
void cco_coroutine_wake(cco_waiter *waiter);

/* The resumer's half of the handshake, for a coroutine that parked with no loop. True if its wake has come already,
 * and the resumer must therefore submit it. */
bool cco_handshake_parked(cco_coroutine *coroutine);
/* Hands a coroutine that has no loop, and is off its stack, to its scheduler or to the loop that it strayed from. */
void cco_coroutine_submit(cco_coroutine *coroutine);
