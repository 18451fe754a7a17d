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
