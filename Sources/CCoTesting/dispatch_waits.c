/* DispatchTime, DispatchSemaphore and DispatchGroup. The real objects keep the counts, and only the waits are
 * simulated. A DispatchWorkItem waits and notifies through a group of its own, so libdispatch's calls count here too.
 */
#include "clocks.h"
#include "queues.h"

uint64_t dispatch_walltime(const struct timespec *when, int64_t delta);
intptr_t dispatch_semaphore_wait(void *semaphore, uint64_t until);
intptr_t dispatch_semaphore_signal(void *semaphore);
intptr_t dispatch_group_wait(void *group, uint64_t until);
void dispatch_group_notify(void *group, void *queue, void *block);
void dispatch_group_notify_f(void *group, void *queue, void *context, void (*function)(void *));

/* A dispatch_time_t is an uptime. With its top bit it is a time since boot, and with its top two a date, negated. */
#define TOP_BIT (UINT64_C(1) << 63)
#define DATE_NOW (UINT64_MAX - 1)

int64_t cct_dispatch_delay(uint64_t when) {
    if (when == CCT_DISPATCH_FOREVER) return CCT_NEVER;
    if (when == CCT_DISPATCH_NOW || when == DATE_NOW) return 0;
    bool is_date = when >> 62 == 3;
    struct timespec time = cct_timespec((int64_t)(is_date ? -when : when & ~TOP_BIT));
    return cct_time_until(is_date ? CLOCK_REALTIME : when & TOP_BIT ? CLOCK_BOOTTIME : CLOCK_MONOTONIC, &time);
}

CCT_WEAK_REPLACEMENT uint64_t dispatch_time(uint64_t when, int64_t delta) {
    if (when == CCT_DISPATCH_NOW && cct_dispatching_thread(CCT_CALLER))
        when = (uint64_t)cct_shown_time(CLOCK_MONOTONIC);
    return CCT_ORIGINAL(dispatch_time)(when, delta);
}

CCT_WEAK_REPLACEMENT uint64_t dispatch_walltime(const struct timespec *when, int64_t delta) {
    if (when || !cct_dispatching_thread(CCT_CALLER)) return CCT_ORIGINAL(dispatch_walltime)(when, delta);
    struct timespec now = cct_timespec(cct_shown_time(CLOCK_REALTIME));
    return CCT_ORIGINAL(dispatch_walltime)(&now, delta);
}

static bool try_to_take(void *semaphore) {
    return CCT_ORIGINAL(dispatch_semaphore_wait)(semaphore, CCT_DISPATCH_NOW) == 0;
}

CCT_WEAK_REPLACEMENT intptr_t dispatch_semaphore_wait(void *semaphore, uint64_t until) {
    if (!cct_current_thread || cct_origin_of(CCT_CALLER) == CCT_IN_DISPATCH) {
        return CCT_ORIGINAL(dispatch_semaphore_wait)(semaphore, until);
    }
    bool is_programs = cct_is_programs_call(CCT_CALLER);
    if (is_programs) cct_offer_switch();
    return cct_wait_to_take(semaphore, try_to_take, cct_dispatch_delay(until), "a semaphore", !is_programs) ? 0 : -1;
}

CCT_WEAK_REPLACEMENT intptr_t dispatch_semaphore_signal(void *semaphore) {
    bool switches = cct_current_thread && cct_is_programs_call(CCT_CALLER);
    if (switches) cct_offer_switch();
    if (switches) cct_tell_deed("signals a semaphore", NULL);
    intptr_t has_woken = CCT_ORIGINAL(dispatch_semaphore_signal)(semaphore);
    has_woken |= cct_wake(semaphore, true);
    if (switches) cct_offer_switch();
    return has_woken;
}

static bool is_empty(void *group) { return CCT_ORIGINAL(dispatch_group_wait)(group, CCT_DISPATCH_NOW) == 0; }

/* A group that has been empty for a moment has woken its waiters, whoever has entered it since. */
CCT_WEAK_REPLACEMENT intptr_t dispatch_group_wait(void *group, uint64_t until) {
    if (!cct_current_thread) return CCT_ORIGINAL(dispatch_group_wait)(group, until);
    if (cct_is_programs_call(CCT_CALLER)) cct_offer_switch();
    cct_waiter waiter;
    cct_waiter_enlist_until(&waiter, group, is_empty, NULL);
    if (is_empty(group)) return cct_waiter_withdraw(&waiter), 0;
    return cct_waiter_sleep(&waiter, cct_dispatch_delay(until), "a DispatchGroup", false) ? 0 : -1;
}

CCT_WEAK_REPLACEMENT void dispatch_group_enter(void *group) {
    if (cct_current_thread && cct_is_programs_call(CCT_CALLER)) cct_offer_switch();
    CCT_ORIGINAL(dispatch_group_enter)(group);
}

CCT_WEAK_REPLACEMENT void dispatch_group_leave(void *group) {
    bool switches = cct_current_thread && cct_is_programs_call(CCT_CALLER);
    if (switches) cct_offer_switch();
    CCT_ORIGINAL(dispatch_group_leave)(group);
    cct_wake(group, true); /* the group may have gone, unless it has a waiter */
    if (switches) cct_offer_switch();
}

typedef struct {
    cct_waiter waiter; /* first; it retains the group */
    cct_deferred_block *block;
} notification;

/* One that its run did not see is left with the real group. */
static void notify(cct_waiter *waiter, bool was_woken) {
    void *group = (void *)waiter->address;
    cct_deferred_block *block = ((notification *)waiter)->block;
    free(waiter);
    if (was_woken) {
        cct_block_submit(block);
    } else {
        dispatch_group_notify_f(group, dispatch_get_global_queue(0, 0), block, cct_block_submit);
    }
    dispatch_release(group);
}

CCT_WEAK_REPLACEMENT void dispatch_group_notify(void *group, void *queue, void *block) {
    if (!cct_thread_inside()) return CCT_ORIGINAL(dispatch_group_notify)(group, queue, block);
    if (cct_is_programs_call(CCT_CALLER)) cct_offer_switch();
    dispatch_retain(group);
    notification *pending = CCT_NEW(notification, .block = cct_block_defer(queue, block));
    cct_waiter_enlist_until(&pending->waiter, group, is_empty, notify);
    cct_wake(group, true);
}
