/* Work takes no time, and when nothing can run the clock jumps to the next timer. Two things make that more like life.
 *
 * The jump may overshoot by a tenth of a timer's length. All the timers that are then due may fire in any order.
 *
 * Code that polls never lets the rest stand still, so after a great many steps the clock creeps on by itself. */
#include "sim/virtual_clock.h"

#include <sys/param.h>

/* Steps before the clock creeps. Lower, and honest work runs into its deadlines; higher, and polling is slow to
 * explore. A pause counts for more, since it is the mark of a polling loop. Guessed. */
enum { MOST_EFFORT = 20000, PAUSE_EFFORT = 20, CREEP_GROWTH = 4 };
#define FIRST_CREEP (10 * CCO_MILLISECOND)
#define LONGEST_CREEP (86400 * CCO_SECOND)

static int by_due(const void *left, const void *right) {
    const cco_heap_node *a = left;
    const cco_heap_node *b = right;
    if (a->due != b->due) return a->due < b->due ? -1 : 1;
    return a->place->sequence < b->place->sequence ? -1 : 1;
}

/* No lock is needed to read the heap: only the simulation's thread has timers on its loop. */
static size_t nearest(cco_virtual_clock *clock, int64_t limit, cco_heap_node found[CCO_NEAREST_TIMERS]) {
    cco_timer_heap *heap = &clock->loop->timers.heap;
    if (heap->count == 0 || heap->nodes[0].due > limit) return 0;
    size_t count = 0;
    for (size_t i = 0; i < heap->count && i < CCO_NEAREST_TIMERS; i++) {
        if (heap->nodes[i].due <= limit) found[count++] = heap->nodes[i];
    }
    qsort(found, count, sizeof *found, by_due);
    return count;
}

static int64_t length_of(cco_virtual_clock *clock, cco_heap_node timer) {
    size_t earlier = 0;
    for (size_t later = clock->moment_count; earlier < later;) {
        size_t middle = (earlier + later) / 2;
        if (clock->moments[middle].first_timer <= timer.place->sequence) {
            earlier = middle + 1;
        } else {
            later = middle;
        }
    }
    return timer.due - (earlier ? clock->moments[earlier - 1].time : 0);
}

static int64_t later_by(int64_t time, int64_t delay) { return delay < CCO_NEVER - time ? time + delay : CCO_NEVER - 1; }

void cco_virtual_clock_set(cco_virtual_clock *clock, int64_t time) {
    CCO_GROW(clock->moments, clock->moment_count);
    clock->moments[clock->moment_count++] = (cco_moment){time, clock->loop->timers.heap.additions};
    clock->loop->virtual_now = time;
    clock->effort = 0;
}

size_t cco_virtual_clock_due(cco_virtual_clock *clock, cco_heap_node due[CCO_NEAREST_TIMERS]) {
    return nearest(clock, clock->loop->virtual_now, due);
}

int64_t cco_virtual_clock_fire(cco_virtual_clock *clock, cco_heap_place *place) {
    cco_timers *timers = &clock->loop->timers;
    int64_t due = timers->heap.nodes[place->index].due;
    cco_heap_remove(&timers->heap, place);
    cco_heap_add(&timers->heap, place, INT64_MIN);
    cco_timers_fire(timers, INT64_MIN);
    return due;
}

bool cco_virtual_clock_jump(cco_virtual_clock *clock, cco_choices *choices) {
    cco_heap_node timers[CCO_NEAREST_TIMERS];
    size_t count = nearest(clock, CCO_NEVER, timers);
    if (count == 0) return false;
    /* 90 is within a tenth of 100, though 100 is a ninth more than 90. */
    int64_t latest = CCO_NEVER;
    int64_t latest_to_tie = CCO_NEVER;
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
    uint32_t pick = cco_choices_make(choices, target_count, cco_choices_roll(choices, target_count));
    cco_virtual_clock_set(clock, targets[pick]);
    clock->creep = 0;
    return true;
}

void cco_virtual_clock_charge(cco_virtual_clock *clock, bool has_paused) {
    clock->effort += has_paused ? PAUSE_EFFORT : 1;
    if (clock->effort < MOST_EFFORT) return;
    cco_timer_heap *heap = &clock->loop->timers.heap;
    int64_t now = clock->loop->virtual_now;
    int64_t next_due = heap->count > 0 ? heap->nodes[0].due : CCO_NEVER;
    if (next_due <= now) return;
    clock->creep = clock->creep ? MIN(CREEP_GROWTH * clock->creep, LONGEST_CREEP) : FIRST_CREEP;
    cco_virtual_clock_set(clock, MIN(later_by(now, clock->creep), next_due));
}
