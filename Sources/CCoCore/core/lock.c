#include "core/lock.h"

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    /* A revocation costs about as much as this many atomic locks. Fewer, and shared channels pay for it often; more,
     * and short-lived ones never gain. Each revocation doubles it. */
    STREAK_FOR_BIAS = 256,
    MOST_DOUBLINGS = 12,
    /* A thread that finds the lock taken stays away this long, about a microsecond, so that the holder gets through a
     * batch with the cache line to itself. Measured on the fanin workload. */
    FIRST_BACK_OFF = 4
};

static bool can_bias;

/* Before main, because registering takes milliseconds once a process has several threads. */
__attribute__((constructor)) static void register_barrier(void) {
    can_bias = !cco_fallback_forced("atomic-locks") &&
               syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0;
}

static void revoke_bias(cco_lock *lock, cco_thread *owner) {
    CCO_STORE(lock->bias, NULL, seq_cst);
    if (syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) != 0) {
        cco_die("membarrier(2) was forbidden after start-up; allow it, or set COKIT_FALLBACKS=atomic-locks");
    }
    for (unsigned attempt = 0; CCO_LOAD(owner->holding, acquire) == lock; attempt++) cco_back_off(attempt);
    if (lock->revocations < MOST_DOUBLINGS) lock->revocations++;
}

void cco_lock_unbiased(cco_lock *lock, cco_thread *thread) {
    for (unsigned attempt = FIRST_BACK_OFF; CCO_UNLIKELY(!cco_spin_try(&lock->spin)); attempt++) cco_back_off(attempt);
    cco_thread *owner = CCO_LOAD(lock->bias, relaxed);
    if (CCO_UNLIKELY(owner)) revoke_bias(lock, owner);
    if (lock->last_holder != thread->number) {
        lock->last_holder = thread->number;
        lock->streak = 0;
    } else if (++lock->streak >= (uint32_t)STREAK_FOR_BIAS << lock->revocations && can_bias) {
        lock->streak = 0;
        CCO_STORE(lock->bias, thread, relaxed);
    }
}
