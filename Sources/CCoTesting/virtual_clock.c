/* Work takes no time, and when nothing can run the clock jumps to the next timer. Two things make that more like life.
 *
 * The jump may overshoot by a tenth of a timer's length. All the timers that are then due may fire in any order.
 *
 * Code that polls never lets the rest stand still, so after a great many steps the clock creeps on by itself. */
#include "virtual_clock.h"
#include "memory.h"

#include <sys/param.h>

/* Effort before the clock creeps. Lower, and honest work runs into its deadlines; higher, and polling is slow to
 * explore. Guessed. */
enum { MOST_EFFORT = 20000, CREEP_GROWTH = 4 };
#define FIRST_CREEP (10 * CCO_MILLISECOND)
#define LONGEST_CREEP (86400 * CCO_SECOND)

static int by_due(const void *left, const void *right) {
    const cco_pending_timer *a = left;
    const cco_pending_timer *b = right;
    if (a->due != b->due) return a->due < b->due ? -1 : 1;
    return a->sequence < b->sequence ? -1 : 1;
}

static size_t nearest(cct_clock *clock, int64_t limit, cco_pending_timer found[CCO_NEAREST_TIMERS]) {
    size_t count = cco_simulation_timers(clock->simulation, limit, found);
    if (count > 1) qsort(found, count, sizeof *found, by_due);
    return count;
}

static int64_t length_of(cct_clock *clock, cco_pending_timer timer) {
    size_t earlier = 0;
    for (size_t later = clock->moment_count; earlier < later;) {
        size_t middle = (earlier + later) / 2;
        if (clock->moments[middle].first_timer <= timer.sequence) {
            earlier = middle + 1;
        } else {
            later = middle;
        }
    }
    return timer.due - (earlier ? clock->moments[earlier - 1].time : 0);
}

static int64_t later_by(int64_t time, int64_t delay) { return delay < CCT_NEVER - time ? time + delay : CCT_NEVER - 1; }

static void set(cct_clock *clock, int64_t time) {
    CCT_APPEND(clock->moments, clock->moment_count,
               (cct_moment){time, cco_simulation_set_time(clock->simulation, time)});
    clock->now = time;
    clock->effort = 0;
}

size_t cct_clock_due(cct_clock *clock, cco_pending_timer due[CCO_NEAREST_TIMERS]) {
    return nearest(clock, clock->now, due);
}

void cct_clock_jump(cct_clock *clock, cct_choices *choices) {
    cco_pending_timer timers[CCO_NEAREST_TIMERS];
    size_t count = nearest(clock, CCT_NEVER, timers);
    /* 90 is within a tenth of 100, though 100 is a ninth more than 90. */
    int64_t latest = CCT_NEVER;
    int64_t latest_to_tie = CCT_NEVER;
    for (size_t i = 0; i < count; i++) {
        int64_t length = length_of(clock, timers[i]);
        latest = MIN(latest, later_by(timers[i].due, length / 10));
        latest_to_tie = MIN(latest_to_tie, later_by(timers[i].due, length / 9));
    }
    int64_t targets[CCO_NEAREST_TIMERS + 1] = {timers[0].due};
    uint32_t target_count = 1;
    for (size_t i = 1; i < count && timers[i].due <= latest_to_tie; i++) {
        if (timers[i].due > targets[target_count - 1]) targets[target_count++] = timers[i].due;
    }
    if (latest > targets[target_count - 1]) targets[target_count++] = latest;
    uint32_t pick = cct_choices_make(choices, target_count, cct_choices_roll(choices, target_count));
    set(clock, targets[pick]);
    clock->creep = 0;
}

bool cct_clock_pass(cct_clock *clock, int64_t nanoseconds) {
    cco_pending_timer timers[CCO_NEAREST_TIMERS];
    int64_t time = later_by(clock->now, nanoseconds);
    if (nearest(clock, time, timers) > 0) time = timers[0].due;
    if (time <= clock->now) return false;
    set(clock, time);
    return true;
}

void cct_clock_charge(cct_clock *clock, uint32_t effort) {
    clock->effort += effort;
    if (clock->effort < MOST_EFFORT) return;
    int64_t creep = clock->creep ? MIN(CREEP_GROWTH * clock->creep, LONGEST_CREEP) : FIRST_CREEP;
    if (cct_clock_pass(clock, creep)) clock->creep = creep;
}
