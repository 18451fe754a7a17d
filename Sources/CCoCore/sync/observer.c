/* An observer is the same waiter with another wake function: it calls back instead of resuming a coroutine.
 * It has a region of its own, outside the tree, so that it is cancelled by the same protocol. */
#include "sync/source.h"

struct cco_observer {
    cco_waiter waiter;
    cco_entry entry;
    cco_region region;
    cco_completion done;
    void *context;
    _Atomic uint32_t references; /* the owner's, and one from the start until `done` has returned */
};

static void call_back(void *context) {
    cco_observer *observer = context;
    observer->done(observer->context, observer->entry.status);
    cco_observer_release(observer);
}

static void wake(cco_waiter *waiter) {
    cco_observer *observer = CCO_CONTAINER(waiter, cco_observer, waiter);
    if (CCO_LOAD(waiter->claim, relaxed) == CCO_INTERRUPTED) {
        cco_entry_withdraw(&observer->entry, cco_this_thread());
        observer->entry.status = CCO_CANCELLED;
    }
    cco_call_outside(call_back, observer);
}

cco_observer *cco_observer_create(void) {
    cco_observer *observer = cco_object_create(sizeof *observer);
    observer->waiter.wake = wake;
    cco_region_init(&observer->region, CCO_REGION_PLAIN, &observer->waiter);
    atomic_init(&observer->references, 1);
    return observer;
}

void cco_observer_start(cco_observer *observer, cco_case what, cco_completion done, void *context) {
    observer->done = done;
    observer->context = context;
    atomic_fetch_add_explicit(&observer->references, 1, memory_order_relaxed);

    cco_thread *thread = cco_this_thread();
    cco_sign_up_place place = cco_case_place(&what);
    cco_aftermath after = {0};
    cco_lock_acquire(place.lock, thread);
    cco_status status = cco_region_is_cancelled(&observer->region) ? CCO_CANCELLED : cco_case_attempt(&what, &after);
    if (status == CCO_WOULD_WAIT) {
        cco_waitlist_add(place.list, place.lock, &observer->entry, &observer->waiter, what.slot);
        cco_waiter_arm(&observer->waiter, &observer->region);
        cco_lock_release(place.lock, thread);
        cco_aftermath_run(&after, thread, NULL);
        if (cco_region_is_cancelled(&observer->region)) cco_observer_cancel(observer); /* it came before the arming */
        return;
    }
    cco_lock_release(place.lock, thread);
    cco_aftermath_run(&after, thread, what.slot);
    observer->entry.status = status;
    cco_call_outside(call_back, observer);
}

void cco_observer_cancel(cco_observer *observer) { cco_region_cancel(&observer->region); }

void cco_observer_release(cco_observer *observer) {
    if (cco_drop_reference(&observer->references)) cco_object_free(observer);
}
