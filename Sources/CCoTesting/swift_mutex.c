/* Swift's Mutex and Atomic. Their operations are inlined, and are seen only in a program that was built with the
 * instrumentation for Thread Sanitizer. In any other a Mutex is seen when it is found taken.
 *
 * Its word is 0, or its holder's thread id, with FUTEX_WAITERS if the unlock must make a call. A lazy global has one.
 */
#include "cco_atomics.h"
#include "cco_futex.h"
#include "clocks.h"
#include "tasks.h"
#include "waits.h"

#include <linux/futex.h>
#include <sys/syscall.h>

static uint32_t own_id(void) {
    static _Thread_local uint32_t id;
    return id ? id : (id = (uint32_t)gettid());
}

static void lock(cct_thread *thread, _Atomic uint32_t *word) {
    while (!atomic_compare_exchange_strong(word, &(uint32_t){0}, own_id() | FUTEX_WAITERS)) {
        uint32_t held = atomic_load(word);
        if (!held || !atomic_compare_exchange_strong(word, &held, held | FUTEX_WAITERS)) continue;
        held |= FUTEX_WAITERS;
        bool is_outside = (held & FUTEX_TID_MASK) != own_id();
        struct timespec limit = cct_timespec(CCT_REAL_WAIT);
        if (is_outside && cco_enter_kernel(SYS_futex, (long)word, FUTEX_WAIT_PRIVATE, held, (long)&limit, 0, 0) == 0)
            continue;
        cct_waiter waiter;
        cct_waiter_enlist(&waiter, word);
        waiter.is_for_mutex = true;
        cct_waiter_sleep(&waiter, atomic_load(word) == held ? CCT_NEVER : 0, "a Mutex", is_outside);
    }
    if (thread->was_refused_mutex) cct_lock_note_taken(thread, word, CCT_LOCK_SWIFT, true);
    thread->was_refused_mutex = false;
}

CCO_UNINSTRUMENTED static void unlock(_Atomic uint32_t *word) {
    atomic_store(word, 0);
    cct_wake(word, true);
    cco_enter_kernel(SYS_futex, (long)word, FUTEX_WAKE_PRIVATE, 1, 0, 0, 0);
}

void cct_mutex_free_if_abandoned(void *word) {
    if ((atomic_load((_Atomic uint32_t *)word) & FUTEX_TID_MASK) == own_id()) unlock(word);
}

CCO_UNINSTRUMENTED static bool answer_futex(const long *arguments, long *result) {
    int request = (int)arguments[1];
    bool locks = request == FUTEX_LOCK_PI_PRIVATE && cct_current_thread;
    if (!locks && request != FUTEX_UNLOCK_PI_PRIVATE) return false;
    if (locks) {
        lock(cct_current_thread, (void *)arguments[0]);
    } else {
        unlock((void *)arguments[0]);
    }
    *result = 0;
    return true;
}

#define LOCK_SLOWLY "$s15Synchronization12_MutexHandleV9_lockSlowyys6UInt32VF"
SWIFT_CALL void cct_lock_slowly(uint32_t id, SWIFT_SELF void *word) __asm__(LOCK_SLOWLY);

/* The original spins for some tens of microseconds first, for a holder that cannot run meanwhile. */
CCT_WEAK_REPLACEMENT SWIFT_CALL void cct_lock_slowly(uint32_t id, SWIFT_SELF void *word) {
    if (cct_current_thread) return lock(cct_current_thread, word);
    CCT_ORIGINAL_OF(cct_lock_slowly, LOCK_SLOWLY)(id, word);
}

/* The compiler keeps pointers to metadata in the program's static data, and fills each in when it is first needed. Only
 * the first run would have those operations. A global Atomic's loads cannot be told from them. */
static bool may_be_cache(void *address, cco_atomic_kind kind, int bits, uint64_t value) {
    bool fits = kind == CCO_ATOMIC_LOAD || (kind == CCO_ATOMIC_STORE && (int64_t)value > UINT32_MAX);
    return bits == 64 && fits && cct_origin_of(address) == CCT_IN_PROGRAM;
}

static void before_atomic(void *address, cco_atomic_kind kind, int bits, uint64_t value, uint64_t expected) {
    cct_thread *thread = cct_current_thread;
    if (!thread || may_be_cache(address, kind, bits, value)) return;
    cct_offer_switch();
    if (kind != CCO_ATOMIC_COMPARE || bits != 32) return;
    if (expected == own_id() && value == 0) cct_lock_note_released(thread, address);
    if (expected != 0 || value != own_id()) return;
    thread->was_refused_mutex = atomic_load((_Atomic uint32_t *)address) != 0;
    if (!thread->was_refused_mutex) cct_lock_note_taken(thread, address, CCT_LOCK_SWIFT, true);
}

__attribute__((constructor)) static void install_hooks(void) {
    cco_futex_set_hook(answer_futex);
    cco_atomics_set_hook(before_atomic);
}
