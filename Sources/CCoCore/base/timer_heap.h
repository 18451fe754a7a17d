/* Timers in order of when they are due: a heap with four children to a node. A tree would be linked through the timers,
 * each on a stack of its own, and among a million every step of a search then missed the cache and the TLB. */
#pragma once

#include "base/base.h"

typedef struct {
    size_t index;      /* in the heap */
    uint64_t sequence; /* so that those which fall due together keep the order they were added in */
} cco_heap_place;

typedef struct {
    int64_t due;
    cco_heap_place *place;
} cco_heap_node;

typedef struct {
    cco_heap_node *nodes; /* the soonest is first */
    size_t count;
    size_t room;
    uint64_t additions;
} cco_timer_heap;

void cco_heap_add(cco_timer_heap *heap, cco_heap_place *place, int64_t due);
void cco_heap_remove(cco_timer_heap *heap, cco_heap_place *place);
