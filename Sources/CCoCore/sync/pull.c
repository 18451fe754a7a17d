/* Each pull runs in a region under its consumer's. The consumer's cancellation ends that pull only, since the next one
 * gets a fresh region; the generator's own is kept in a flag, and ends them all. */
#include "host/sync.h"
#include "task/scope.h"
#include "task/wait.h"

struct cco_pull {
    cco_lock lock; /* guards the rest, and keeps a cancel from marking a region that is being entered or left */
    bool is_running;
    _Atomic bool is_cancelled; /* also read without the lock */
    int32_t steps_to_check;    /* the consumer's; it looks at the clock for a deadline only now and then */
    cco_region region;
};

cco_pull *cco_pull_create(void) { return cco_object_create(sizeof(cco_pull)); }

void cco_pull_free(cco_pull *pull) { cco_object_free(pull); }

cco_status cco_pull_check(cco_pull *pull) {
    if (CCO_UNLIKELY(!cco_region_is_clear(cco_this_thread()->fiber->region) || --pull->steps_to_check < 0)) {
        pull->steps_to_check = CCO_BUDGET;
        cco_status status = cco_check_cancellation();
        if (status != CCO_OK) return status;
    }
    return cco_pull_is_cancelled(pull) ? CCO_CLOSED : CCO_OK;
}

cco_status cco_pull_enter(cco_pull *pull) {
    cco_thread *thread = cco_this_thread();
    cco_status status = CCO_OK;
    cco_lock_acquire(&pull->lock, thread);
    if (pull->is_running) {
        status = cco_refuse(CCO_MISUSE, "this generator is already running a step");
    } else if (cco_pull_is_cancelled(pull)) {
        status = CCO_CLOSED;
    } else {
        pull->is_running = true;
        cco_region_enter(&pull->region, CCO_REGION_PULL); /* nobody waits in it yet, so this wakes nobody */
    }
    cco_lock_release(&pull->lock, thread);
    return status;
}

bool cco_pull_leave(cco_pull *pull) {
    cco_thread *thread = cco_this_thread();
    cco_lock_acquire(&pull->lock, thread);
    cco_region_leave(&pull->region);
    pull->is_running = false;
    bool was_cancelled = cco_pull_is_cancelled(pull);
    cco_lock_release(&pull->lock, thread);
    return was_cancelled;
}

bool cco_pull_cancel(cco_pull *pull) {
    cco_thread *thread = cco_this_thread();
    cco_queue claimed = {0};
    cco_lock_acquire(&pull->lock, thread);
    CCO_STORE(pull->is_cancelled, true, relaxed);
    bool is_running = pull->is_running;
    if (is_running) cco_region_mark(&pull->region, false, &claimed);
    cco_lock_release(&pull->lock, thread);
    cco_wake_all(&claimed);
    return !is_running;
}

bool cco_pull_is_cancelled(cco_pull *pull) { return CCO_LOAD(pull->is_cancelled, relaxed); }
