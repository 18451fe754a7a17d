/* How a coroutine waits, and how it is woken. Every suspending call goes through here. */
#pragma once

#include "core/coroutine.h"
#include "core/lock.h"
#include "sched/loop.h"

/* Calls that a coroutine may make without waiting before it must yield. Lower, and a busy pipeline pays for the
 * switches; higher, and timers run late. Guessed, then checked on the pipeline workload. */
enum { CCO_BUDGET = 512 };

/* After the unlock. The waiter's frame may be gone as soon as this is called. */
CCO_INLINE void cco_wake(cco_thread *thread, cco_waiter *waiter) {
    cco_loop *loop = waiter->loop;
    if (CCO_LIKELY(loop && loop == thread->loop)) {
        cco_queue_push(&loop->ready, waiter);
    } else {
        waiter->wake(waiter);
    }
}

/* cco_checkpoint's fast path. When it returns false, call that. */
CCO_INLINE bool cco_may_proceed(cco_thread *thread) {
    return CCO_LIKELY(thread && --thread->budget >= 0 && !CCO_LOAD(thread->fiber->region->cancelled, relaxed));
}

/* CCO_OK, or why the running code cannot suspend. */
cco_status cco_may_suspend(cco_thread *thread);

/* With `lock` held: joins `list`, unlocks, and waits until it is claimed or `region` is cancelled.
 * cco_root_region makes a wait that nothing interrupts. */
cco_status cco_wait_on(cco_thread *thread, cco_lock *lock, cco_waitlist *list, void *slot, cco_region *region,
                       const char *what);

/* Waits, once the coroutine is armed in `region` and has signed up with its sources. */
cco_status cco_park(cco_thread *thread, cco_region *region, const char *what);

/* Switches back to the coroutine's resumer, which acts on `why`. */
cco_status cco_depart(cco_thread *thread, cco_departure why);

/* The end of cco_wait_on, done by whoever switches to the fiber so that the switch can return straight into the
 * caller's code: a return after a switch is always mispredicted. */
CCO_INLINE cco_status cco_wait_conclude(cco_fiber *fiber, cco_thread *thread) {
    cco_entry *entry = &fiber->entry;
    if (!entry->waiter) return CCO_OK;
    cco_status status = entry->status;
    if (CCO_UNLIKELY(CCO_LOAD(entry->waiter->claim, relaxed) == CCO_INTERRUPTED)) {
        cco_entry_withdraw(entry, thread);
        status = CCO_CANCELLED;
    }
    entry->waiter = NULL;
    return status;
}
