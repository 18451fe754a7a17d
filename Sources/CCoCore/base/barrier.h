/* A fence in two unequal halves, for a thread that owns something and uses it all the time, and another that seldom
 * takes it away. Each stores its own flag, fences, and loads the other's; at least one then sees the other's store.
 *
 * The light half is no instruction at all. The heavy half is membarrier(2), which puts a full fence into every running
 * thread of the process. Where the kernel lacks that call, both halves are ordinary fences. */
#pragma once

#include "base/base.h"

/* Set before main, and constant from then on. */
extern CCO_HIDDEN bool cco_has_membarrier;

CCO_INLINE void cco_light_fence(void) {
    atomic_signal_fence(memory_order_seq_cst);
    if (CCO_UNLIKELY(!cco_has_membarrier)) atomic_thread_fence(memory_order_seq_cst);
}

/* About a microsecond, and it interrupts the process's other running threads. */
void cco_heavy_fence(void);
