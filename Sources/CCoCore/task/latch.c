#include "task/wait.h"

static cco_waiter *claim_waiters(cco_latch *latch, cco_status status) {
    cco_queue claimed = {0};
    latch->is_open = true;
    if (!TAILQ_EMPTY(&latch->waiters)) cco_waitlist_claim_all(&latch->waiters, status, &claimed);
    return claimed.first;
}

/* A waiter may free the latch as soon as it is unlocked. */
static void release_waiters(cco_latch *latch, cco_status status) {
    cco_thread *thread = cco_this_thread();
    cco_lock_acquire(&latch->lock, thread);
    cco_waiter *claimed = claim_waiters(latch, status);
    cco_lock_release(&latch->lock, thread);
    cco_latch_wake(claimed);
}

cco_latch *cco_latch_create(void) {
    cco_latch *latch = cco_object_create(sizeof *latch);
    cco_latch_init(latch);
    return latch;
}

void cco_latch_free(cco_latch *latch) {
    if (!latch->is_open) release_waiters(latch, CCO_ABANDONED);
    cco_object_free(latch);
}

void cco_latch_open(cco_latch *latch) { release_waiters(latch, CCO_OK); }

void *cco_latch_open_locked(cco_latch *latch) { return claim_waiters(latch, CCO_OK); }

void cco_latch_wake(void *claimed) {
    if (claimed) cco_wake_all(&(cco_queue){.first = claimed});
}

cco_status cco_latch_wait_in(cco_latch *latch, cco_region *region, const char *what) {
    cco_thread *thread = cco_this_thread();
    cco_lock_acquire(&latch->lock, thread);
    if (!latch->is_open) return cco_wait_on(thread, &latch->lock, &latch->waiters, NULL, region, what);
    cco_lock_release(&latch->lock, thread);
    return CCO_OK;
}

cco_status cco_latch_wait(cco_latch *latch) {
    cco_status status = cco_checkpoint();
    return status == CCO_OK ? cco_latch_wait_in(latch, cco_this_thread()->fiber->region, "a promise") : status;
}

void cco_latch_lock(cco_latch *latch) { cco_lock_acquire(&latch->lock, cco_this_thread()); }

void cco_latch_unlock(cco_latch *latch) { cco_lock_release(&latch->lock, cco_this_thread()); }
