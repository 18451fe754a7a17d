/* How an exploration's time moves. */
#pragma once

#include "choices.h"

#define CCT_NEVER INT64_MAX

typedef struct {
    int64_t time;
    uint64_t first_timer; /* the sequence number of the first that was started at that time */
} cct_moment;

typedef struct {
    cco_simulation *simulation;
    int64_t now;
    cct_moment *moments; /* each time that the clock has shown, after 0 */
    size_t moment_count;
    uint32_t effort; /* spent since the clock last moved */
    int64_t creep;   /* how far it moves when that is too much */
} cct_clock;

/* What a step costs. A pause counts for more, since it is the mark of a polling loop. Guessed. */
enum { CCT_STEP_EFFORT = 1, CCT_PAUSE_EFFORT = 20 };

/* Lists timers that are due, earliest first, and returns how many. */
size_t cct_clock_due(cct_clock *clock, cco_pending_timer due[CCO_NEAREST_TIMERS]);
/* When nothing can run, and there is a timer. */
void cct_clock_jump(cct_clock *clock, cct_choices *choices);
/* After each step. */
void cct_clock_charge(cct_clock *clock, uint32_t effort);
/* Moves it that far, but not past a timer. False if one is due already. */
bool cct_clock_pass(cct_clock *clock, int64_t nanoseconds);
