/* A thread that holds a lock has a record, so the calls that unlock need not attach one. */
#include "task/wait.h"

static const char promise_wait[] = "a promise";

/* A waiter may free the latch as soon as it is unlocked. */
CCO_INLINE cco_waiter *open_and_unlock(cco_latch *latch, cco_status status) {
    cco_queue claimed = {0};
    latch->is_open = true;
    cco_waitlist_claim_all(&latch->waiters, status, &claimed);
    cco_lock_release(&latch->lock, cco_thread_if_attached());
    return claimed.first;
}

static void release_waiters(cco_latch *latch, cco_status status) {
    cco_latch_lock(latch);
    cco_latch_wake(open_and_unlock(latch, status));
}

cco_latch *cco_latch_begin(cco_latch_room *room) {
    _Static_assert(sizeof(cco_latch) <= sizeof *room, "cco_latch_room is too small");
    cco_count_add(cco_this_thread(), CCO_COUNT_OBJECTS, 1);
    cco_latch_init((cco_latch *)room);
    return (cco_latch *)room;
}

void cco_latch_end(cco_latch *latch) {
    if (!latch->is_open) release_waiters(latch, CCO_ABANDONED);
    cco_count_add(cco_this_thread(), CCO_COUNT_OBJECTS, -1);
}

void cco_latch_open(cco_latch *latch) { release_waiters(latch, CCO_OK); }

void cco_latch_open_locked(cco_latch *latch) { cco_latch_wake(open_and_unlock(latch, CCO_OK)); }

void *cco_latch_open_and_unlock(cco_latch *latch) { return open_and_unlock(latch, CCO_OK); }

void cco_latch_wake(void *claimed) {
    if (claimed) cco_wake_each(cco_thread_if_attached(), (cco_queue){.first = claimed});
}

cco_status cco_latch_wait_in(cco_latch *latch, cco_region *region, const char *what) {
    cco_thread *thread = cco_this_thread();
    cco_lock_acquire(&latch->lock, thread);
    if (!latch->is_open) return cco_wait_on(thread, &latch->lock, &latch->waiters, NULL, region, what);
    cco_lock_release(&latch->lock, thread);
    return CCO_OK;
}

CCO_NOINLINE cco_status cco_latch_wait(cco_latch *latch) {
    cco_status status = cco_checkpoint();
    return status == CCO_OK ? cco_latch_wait_in(latch, cco_this_thread()->fiber->region, promise_wait) : status;
}

cco_status cco_latch_unlock_and_wait(cco_latch *latch) {
    cco_thread *thread = cco_thread_if_attached();
    bool is_open = latch->is_open;
    if (!is_open && CCO_LIKELY(cco_may_proceed(thread))) {
        return cco_wait_on(thread, &latch->lock, &latch->waiters, NULL, thread->fiber->region, promise_wait);
    }
    cco_lock_release(&latch->lock, thread);
    return is_open ? cco_checkpoint() : cco_latch_wait(latch);
}

void cco_latch_lock(cco_latch *latch) { cco_lock_acquire(&latch->lock, cco_this_thread()); }

void cco_latch_unlock(cco_latch *latch) { cco_lock_release(&latch->lock, cco_thread_if_attached()); }
