/* Finding coroutines and regions in the tree: those below a region, and those around the running code. */
#pragma once

#include "task/coroutine.h"

/* Retained coroutines, gathered from the tree. */
typedef struct {
    cco_coroutine **items;
    size_t count;
    size_t capacity;
} cco_roster;

cco_roster cco_roster_gather(cco_region *top, bool (*wanted)(cco_coroutine *coroutine, void *context), void *context);
void cco_roster_free(cco_roster roster);

/* The regions that cannot be left before the running code has gone on: its own, those of a consumer that it is a
 * generator for, those around the group that it is a member of, and those around the async code that entered it.
 *
 * This visits them from the innermost until `visit` returns true, and returns whether it did. Any lock but a region's
 * may be held. */
bool cco_find_enclosing(bool (*visit)(cco_region *region, void *context), void *context);
