/* A simulation is a runner whose loop keeps virtual time. driver.c drives it, and a strategy picks its steps: the one
 * in seeded.c, or CoTesting's, which works through exploration.c. */
#pragma once

#include "host/exploration.h"
#include "sched/runner.h"

/* A stretch in which the real world is waited for and says nothing. */
typedef struct {
    int64_t began; /* in real time; 0 between two */
    int64_t began_virtually;
    bool was_mentioned;
} cco_silence;

struct cco_simulation {
    cco_runner runner;
    cco_strategy strategy;
    cco_silence silence;
    unsigned descriptor_waits; /* at the last standstill */
    bool was_woken_from_outside;
    cco_spin holds_lock;
    size_t holds;   /* holds_lock; work on real threads that stops the clock */
    bool has_ended; /* holds_lock; the last hold frees it */
    uint64_t outer_random;
    int32_t outer_budget;
};

/* The one that drives the calling thread, or NULL. */
cco_simulation *cco_simulation_current(void);
bool cco_simulation_is_held(cco_simulation *self);
/* When the first timer is due, or CCO_NEVER. */
int64_t cco_simulation_next_due(cco_simulation *self);
