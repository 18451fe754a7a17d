/* A source's lock: a spin lock that, once one thread has taken it many times in a row, is biased to that thread and
 * costs it no atomic instruction. A thread holds one such lock at a time, and never suspends with it.
 *
 *   owner:    holding = lock;  load bias               any other thread:  take the spin lock;  bias = NULL;
 *                                                                         membarrier;  wait until holding != lock
 *
 * membarrier puts a full fence into the owner's instruction stream. If that falls after the owner's store, the other
 * thread sees `holding` and waits. If it falls before, the owner sees that the bias is gone and takes the spin lock. */
#pragma once

#include "base/barrier.h"
#include "base/spin.h"
#include "base/thread.h"

typedef struct cco_lock {
    _Atomic(cco_thread *) bias; /* written under `spin` */
    cco_spin spin;              /* guards the rest */
    uint16_t last_holder;
    uint8_t streak; /* its turns in a row, in the present lap */
    uint8_t laps : 5;
    uint8_t revocations : 3;
} cco_lock;

CCO_HIDDEN CCO_ASIDE void cco_lock_unbiased(cco_lock *lock, cco_thread *thread);

/* Returns whether it is biased to the thread, for a caller that can save cco_lock_release from asking. */
CCO_INLINE bool cco_lock_acquire(cco_lock *lock, cco_thread *thread) {
    CCO_STORE(thread->holding, lock, release);
    atomic_signal_fence(memory_order_seq_cst); /* the light half; a lock is never biased without membarrier */
    if (CCO_LIKELY(CCO_LOAD(lock->bias, acquire) == thread)) return true;
    CCO_STORE(thread->holding, NULL, release);
    cco_lock_unbiased(lock, thread);
    return false;
}

CCO_INLINE void cco_lock_release_as(cco_lock *lock, cco_thread *thread, bool is_biased) {
    if (CCO_LIKELY(is_biased)) {
        CCO_STORE(thread->holding, NULL, release); /* pairs with the acquire in revoke_bias */
    } else {
        cco_spin_unlock(&lock->spin);
    }
}

CCO_INLINE void cco_lock_release(cco_lock *lock, cco_thread *thread) {
    cco_lock_release_as(lock, thread, CCO_LOAD(thread->holding, relaxed));
}
