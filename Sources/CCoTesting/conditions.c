/* Conditions, POSIX semaphores, and the calls by which code asks about its thread. */
#include "clocks.h"
#include "tasks.h"
#include "waits.h"

#include <errno.h>
#include <sched.h>
#include <semaphore.h>

/* What wakes a library's own wait is often a real thread, such as the one with which Process watches its child. */
static int wait_on_condition(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t limit, const void *caller) {
    cct_waiter waiter;
    cct_waiter_enlist(&waiter, condition);
    pthread_mutex_unlock(lock);
    bool was_woken = cct_waiter_sleep(&waiter, limit, "a condition", !cct_is_programs_call(caller));
    pthread_mutex_lock(lock);
    return was_woken ? 0 : ETIMEDOUT;
}

CCT_REPLACEMENT int pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *lock) {
    if (!cct_current_thread) return CCT_ORIGINAL(pthread_cond_wait)(condition, lock);
    return wait_on_condition(condition, lock, CCT_NEVER, CCT_CALLER);
}

CCT_REPLACEMENT int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *lock,
                                           const struct timespec *until) {
    if (!cct_current_thread) return CCT_ORIGINAL(pthread_cond_timedwait)(condition, lock, until);
    clockid_t clock = condition->__data.__wrefs & 2 ? CLOCK_MONOTONIC : CLOCK_REALTIME; /* glibc has no call for this */
    return wait_on_condition(condition, lock, cct_time_until(clock, until), CCT_CALLER);
}

CCT_REPLACEMENT int pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *lock, clockid_t clock,
                                           const struct timespec *until) {
    if (!cct_current_thread) return CCT_ORIGINAL(pthread_cond_clockwait)(condition, lock, clock, until);
    return wait_on_condition(condition, lock, cct_time_until(clock, until), CCT_CALLER);
}

/* A real waiter may wake as well, which a condition allows. */
CCT_REPLACEMENT int pthread_cond_signal(pthread_cond_t *condition) {
    cct_wake(condition, false);
    return CCT_ORIGINAL(pthread_cond_signal)(condition);
}

CCT_REPLACEMENT int pthread_cond_broadcast(pthread_cond_t *condition) {
    cct_wake(condition, true);
    return CCT_ORIGINAL(pthread_cond_broadcast)(condition);
}

/* The engine's own semaphores are in the program's static data, and libdispatch times its own by the real clock. */
CCO_UNINSTRUMENTED static bool is_simulated(sem_t *semaphore, const void *caller) {
    return cct_current_thread && cct_origin_of(caller) == CCT_IN_PROGRAM && cct_origin_of(semaphore) != CCT_IN_PROGRAM;
}

static bool try_to_take(void *semaphore) { return sem_trywait(semaphore) == 0; }

static int wait_on_semaphore(sem_t *semaphore, int64_t limit) {
    cct_offer_switch();
    if (cct_wait_to_take(semaphore, try_to_take, limit, "a semaphore", false)) return 0;
    errno = ETIMEDOUT;
    return -1;
}

CCT_REPLACEMENT int sem_wait(sem_t *semaphore) {
    return is_simulated(semaphore, CCT_CALLER) ? wait_on_semaphore(semaphore, CCT_NEVER)
                                               : CCT_ORIGINAL(sem_wait)(semaphore);
}

CCT_REPLACEMENT int sem_timedwait(sem_t *semaphore, const struct timespec *until) {
    if (!is_simulated(semaphore, CCT_CALLER)) return CCT_ORIGINAL(sem_timedwait)(semaphore, until);
    return wait_on_semaphore(semaphore, cct_time_until(CLOCK_REALTIME, until));
}

CCT_REPLACEMENT int sem_post(sem_t *semaphore) {
    bool switches = is_simulated(semaphore, CCT_CALLER);
    if (switches) cct_offer_switch();
    int result = CCT_ORIGINAL(sem_post)(semaphore);
    /* The engine posts to its own from signal handlers, where no lock may be taken. */
    if (cct_origin_of(semaphore) != CCT_IN_PROGRAM) cct_wake(semaphore, true);
    if (switches) cct_offer_switch();
    return result;
}

/* A sanitizer's runtime, which is part of the program, calls these from places of its own. */
#if !CCT_SANITIZED
CCT_REPLACEMENT int sched_yield(void) {
    if (!cct_current_thread || cct_origin_of(CCT_CALLER) != CCT_IN_PROGRAM) return CCT_ORIGINAL(sched_yield)();
    cct_offer_pause();
    return 0;
}

CCT_REPLACEMENT pthread_t pthread_self(void) {
    cct_note_interest_in_thread(CCT_CALLER);
    return CCT_ORIGINAL(pthread_self)();
}

CCT_REPLACEMENT int pthread_setspecific(pthread_key_t key, const void *value) {
    cct_note_interest_in_thread(CCT_CALLER);
    return CCT_ORIGINAL(pthread_setspecific)(key, value);
}
#endif
