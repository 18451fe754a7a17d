#include "waits.h"
#include "cco_futex.h"
#include "tasks.h"

#include <sys/syscall.h>

/* A waiter counts itself and then looks at its condition; a waker changes that and then reads the count. Both change
 * theirs by an atomic exchange, so one of the two sees the other. */
_Atomic size_t cct_waiter_count;

static atomic_flag is_locked; /* guards the list; no pthread lock can, since each unlock of one comes here */
static TAILQ_HEAD(, cct_waiter) waiters = TAILQ_HEAD_INITIALIZER(waiters);
static _Thread_local bool holds_list;

static void lock_list(void) {
    while (atomic_flag_test_and_set(&is_locked)) cco_enter_kernel(SYS_sched_yield, 0, 0, 0, 0, 0, 0);
    holds_list = true;
}

static void unlock_list(void) {
    holds_list = false;
    atomic_flag_clear(&is_locked);
}

void cct_waiter_enlist_until(cct_waiter *waiter, const void *address, bool (*is_over)(void *),
                             void (*action)(cct_waiter *, bool)) {
    cct_thread *thread = cct_current_thread;
    *waiter = (cct_waiter){address, thread->run, .thread = action ? NULL : thread, action, is_over};
    lock_list();
    TAILQ_INSERT_TAIL(&waiters, waiter, link);
    cct_waiter_count++;
    unlock_list();
}

void cct_waiter_enlist(cct_waiter *waiter, const void *address) {
    cct_waiter_enlist_until(waiter, address, NULL, NULL);
}

bool cct_waiter_withdraw(cct_waiter *waiter) {
    lock_list();
    TAILQ_REMOVE(&waiters, waiter, link);
    cct_waiter_count--;
    unlock_list();
    return waiter->is_woken;
}

static void rouse(cct_waiter *waiter) {
    if (!waiter->is_asleep) return;
    waiter->is_asleep = false;
    cct_make_ready(waiter->thread);
}

/* On the run's own thread. An action may enlist and wake, so the list is searched afresh after each. */
static void deliver_wakes(cct_run *run) {
    for (cct_waiter *waiter = NULL;; waiter->action(waiter, true)) {
        lock_list();
        TAILQ_FOREACH (waiter, &waiters, link) {
            if (waiter->run != run || !waiter->is_woken) continue;
            if (waiter->action) break;
            rouse(waiter);
        }
        unlock_list();
        if (!waiter) return;
        cct_waiter_withdraw(waiter);
    }
}

static void deliver_posted_wakes(void *run, void *unused) { (void)unused, deliver_wakes(run); }

bool cct_wake_slowly(const void *address, bool wakes_all) {
    if (holds_list) return false; /* a lock of the engine's, taken for the post below */
    cct_run *own = cct_current_thread ? cct_current_thread->run : NULL;
    bool has_woken = false;
    bool has_woken_own = false;
    lock_list();
    for (cct_waiter *waiter = TAILQ_FIRST(&waiters); waiter; waiter = TAILQ_NEXT(waiter, link)) {
        if (waiter->address != address || waiter->is_woken) continue;
        if (waiter->is_over && !waiter->is_over((void *)address)) continue;
        waiter->is_woken = has_woken = true;
        has_woken_own |= waiter->run == own;
        if (waiter->run != own) cct_post(waiter->run, false, deliver_posted_wakes, waiter->run);
        if (!wakes_all) break;
    }
    unlock_list();
    if (has_woken_own) deliver_wakes(own);
    return has_woken;
}

typedef struct {
    cct_waiter *waiter;
    cct_alarm *alarm;
} time_limit;

static void time_out(void *context) {
    time_limit *limit = context;
    limit->alarm = NULL;
    rouse(limit->waiter);
}

/* A wake from another thread that comes meanwhile is posted, and so is delivered only once this one is asleep. */
bool cct_waiter_sleep(cct_waiter *waiter, int64_t limit, const char *what, bool is_for_outside) {
    cct_thread *thread = waiter->thread;
    cct_run *run = thread->run;
    if (!thread->strand) cct_credit_step(thread);
    lock_list();
    bool sleeps = !waiter->is_woken && limit > 0;
    unlock_list();
    if (!sleeps) return cct_waiter_withdraw(waiter);
    time_limit timer = {waiter, NULL};
    timer.alarm = cct_alarm_set(run, limit, time_out, &timer);
    cct_step *step = &run->journal.current;
    step->stop.end = CCO_STEP_WAITS;
    step->stop.waits_on = what;
    step->other = cct_lock_holder(run, waiter->address);
    cct_backtrace(&step->stop.place);
    cct_run_set_hold(run, &thread->holds_clock, is_for_outside);
    waiter->is_asleep = thread->strand->is_blocked = true;
    cct_suspend(thread);
    thread->strand->is_blocked = false;
    cct_run_set_hold(run, &thread->holds_clock, false);
    if (timer.alarm) cct_alarm_cancel(timer.alarm);
    return cct_waiter_withdraw(waiter);
}

bool cct_wait_to_take(void *address, bool (*try_take)(void *), int64_t limit, const char *what, bool is_for_outside) {
    cct_clock *clock = &cct_current_thread->run->clock;
    for (int64_t start = clock->now; !try_take(address);) {
        cct_waiter waiter;
        cct_waiter_enlist(&waiter, address);
        if (try_take(address)) return cct_waiter_withdraw(&waiter), true;
        int64_t left = limit == CCT_NEVER ? limit : limit - (clock->now - start);
        if (!cct_waiter_sleep(&waiter, left, what, is_for_outside)) return try_take(address);
    }
    return true;
}

void cct_waits_clear(cct_run *run) {
    for (;;) {
        lock_list();
        cct_waiter *waiter = TAILQ_FIRST(&waiters);
        while (waiter && waiter->run != run) waiter = TAILQ_NEXT(waiter, link);
        unlock_list();
        if (!waiter) return;
        cct_waiter_withdraw(waiter);
        if (waiter->is_for_mutex) cct_mutex_free_if_abandoned((void *)waiter->address);
        if (waiter->thread) cct_run_set_hold(run, &waiter->thread->holds_clock, false);
        if (waiter->action) waiter->action(waiter, false);
    }
}
