/* What the models put in place of the parts of the engine that cannot run inside the checker: thread records, stacks,
 * the switch and the kernel. A definition here or in a model replaces the engine's own, except within the engine's file
 * that defines it. Everything else is the engine's real code. */
#pragma once

#include "../checker/check.h"
#include "sched/pool.h"

/* ---- threads.c ---- */

/* Returns the thread's record. */
cco_thread *model_spawn(void (*main)(void *), void *argument);
/* A coroutine that has not run yet, alone in its region. At most two. */
cco_coroutine *model_coroutine(void (*body)(void), cco_scheduler *scheduler, cco_loop *loop);
/* Whether its resumer has seen it end. It orders nothing. */
bool model_has_ended(cco_coroutine *coroutine);

/* ---- channels.c ---- */

/* For elements of type long, with no buffer. At most three. */
cco_channel *model_channel(void);
/* The same on its fastest path: its elements are moved as words, and its lock starts out biased. */
cco_channel *model_biased_channel(cco_thread *owner);

/* ---- pools.c ---- */

/* What the model in loop.c shows cco_loop_collect and cco_loop_sleep to do, in fewer steps. The second returns whether
 * there is news. */
void model_collect(cco_loop *loop);
bool model_sleep(cco_loop *loop, bool may_time_out);
/* Declares a pool's locks, and takes what only guides its choices out of the search. */
void model_declare_pool(cco_pool *pool);

/* ---- kernel.c ---- */

/* Closing any descriptor writes this, and ringing a loop reads it. So a ring that may follow the close is a race. */
extern int model_descriptors;
