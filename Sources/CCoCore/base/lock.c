#include "base/lock.h"
#include "base/barrier.h"

/* A lock is biased after one lap of 256 turns in a row, since a revocation costs about as much as that many atomic
 * locks. Fewer, and shared channels pay for it often; more, and short-lived ones never gain. Each revocation doubles
 * the laps. */
enum {
    /* More, and a lock that threads use in long turns is never biased again. Measured on the mutex workload. */
    MOST_DOUBLINGS = 4,
    /* A thread that finds the lock taken stays away this long, about a microsecond, so that the holder gets through a
     * batch with the cache line to itself. Measured on the fanin workload. */
    FIRST_BACK_OFF = 4
};

static void revoke_bias(cco_lock *lock, cco_thread *owner) {
    CCO_STORE(lock->bias, NULL, seq_cst);
    cco_heavy_fence();
    for (unsigned attempt = 0; CCO_LOAD(owner->holding, acquire) == lock; attempt++) cco_back_off(attempt);
    if (lock->revocations < MOST_DOUBLINGS) lock->revocations++;
}

CCO_ASIDE static void count_lap(cco_lock *lock, cco_thread *thread) {
    if (++lock->laps >= 1 << lock->revocations && cco_has_membarrier) {
        lock->laps = 0;
        CCO_STORE(lock->bias, thread, relaxed);
    }
}

CCO_INLINE void count_turn(cco_lock *lock, cco_thread *thread) {
    if (lock->last_holder != thread->number) {
        lock->last_holder = thread->number;
        lock->streak = lock->laps = 0;
    } else if (CCO_UNLIKELY(++lock->streak == 0)) {
        count_lap(lock, thread);
    }
}

CCO_ASIDE static void take_from_another(cco_lock *lock, cco_thread *thread, bool has_spin) {
    for (unsigned attempt = FIRST_BACK_OFF; !has_spin; has_spin = cco_spin_try(&lock->spin)) cco_back_off(attempt++);
    cco_thread *owner = CCO_LOAD(lock->bias, relaxed);
    if (CCO_UNLIKELY(owner)) revoke_bias(lock, owner);
    count_turn(lock, thread);
}

CCO_ASIDE void cco_lock_unbiased(cco_lock *lock, cco_thread *thread) {
    bool has_spin = cco_spin_try(&lock->spin);
    if (CCO_LIKELY(has_spin && !CCO_LOAD(lock->bias, relaxed))) {
        count_turn(lock, thread);
    } else {
        take_from_another(lock, thread, has_spin);
    }
}
