/* How an exploration's time moves. */
#pragma once

#include "loop/loop.h"
#include "sim/choices.h"

/* The timers looked at: the top three levels of the heap, so that a step costs the same however many there are. */
enum { CCO_NEAREST_TIMERS = 21 };

typedef struct {
    int64_t time;
    uint64_t first_timer; /* the sequence number of the first that was started at that time */
} cco_moment;

typedef struct {
    cco_loop *loop;
    cco_moment *moments; /* each time that the clock has shown, after 0 */
    size_t moment_count;
    uint32_t effort; /* spent since the clock last moved */
    int64_t creep;   /* how far it moves when that is too much */
} cco_virtual_clock;

/* Lists timers that are due, earliest first, and returns how many. */
size_t cco_virtual_clock_due(cco_virtual_clock *clock, cco_heap_node due[CCO_NEAREST_TIMERS]);
/* Fires one of them, ahead of the rest, and returns when it was due. */
int64_t cco_virtual_clock_fire(cco_virtual_clock *clock, cco_heap_place *place);
/* When nothing can run. False if there is no timer. */
bool cco_virtual_clock_jump(cco_virtual_clock *clock, cco_choices *choices);
/* After each step. */
void cco_virtual_clock_charge(cco_virtual_clock *clock, bool has_paused);
void cco_virtual_clock_set(cco_virtual_clock *clock, int64_t time);
