/* A lock for sections that are a few instructions long and never call user code. */
#pragma once

#include "base/base.h"

/* A word, since exchanging a byte that was just stored takes twice as long. */
typedef _Atomic uint32_t cco_spin;

CCO_INLINE void cco_cpu_relax(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#else
    __asm__ volatile("isb");
#endif
}

/* Waits a little longer for each `attempt`, counted from 0: spinning, then yielding, then sleeping. */
void cco_back_off(unsigned attempt);
CCO_HIDDEN CCO_ASIDE void cco_spin_lock_contended(cco_spin *spin);

CCO_INLINE bool cco_spin_try(cco_spin *spin) { return !atomic_exchange_explicit(spin, true, memory_order_acquire); }

CCO_INLINE void cco_spin_lock(cco_spin *spin) {
    if (CCO_UNLIKELY(!cco_spin_try(spin))) cco_spin_lock_contended(spin);
}

CCO_INLINE void cco_spin_unlock(cco_spin *spin) { CCO_STORE(*spin, false, release); }
