/* What keeps a run from ending in silence: by a trap, or by a step that never ends. */
#pragma once

#include "steps.h"

/* The run whose turn it is, on that run's thread; or NULL as it gives the turn up. */
void cct_watchdog_watch(cct_run *run);
void cct_watchdog_catch_traps(void);

/* Odd while a step is under way. Only the run whose turn it is writes it. */
extern _Atomic uint64_t cct_step_counter;

static inline void cct_watchdog_count(void) {
    atomic_store_explicit(&cct_step_counter, atomic_load_explicit(&cct_step_counter, memory_order_relaxed) + 1,
                          memory_order_relaxed);
}
