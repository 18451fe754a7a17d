/* What cco_simulate and an exploration share: a runner whose loop keeps virtual time. */
#pragma once

#include "sched/runner.h"

typedef struct {
    cco_runner runner;
    void *host; /* an exploration's; NULL under cco_simulate */
    uint64_t outer_random;
    int32_t outer_budget;
} cco_simulation;

/* A coroutine may make `budget` calls without waiting before it must yield. */
void cco_simulation_begin(cco_simulation *self, uint64_t seed, int32_t budget, cco_site site, cco_body body,
                          void *context);
/* Gives the thread its own random numbers and budget back. */
void cco_simulation_restore_thread(cco_simulation *self);
/* The one that drives the calling thread, or NULL. */
cco_simulation *cco_simulation_current(void);
