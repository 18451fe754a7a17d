/* Timers. Each loop owns a set, and fires it; any thread may add to it or take from it. */
#pragma once

#include "base/clock.h"
#include "base/lock.h"
#include "base/timer_heap.h"
#include "claim/waiter.h"

typedef struct cco_timer cco_timer;
/* Called under the set's lock, so that stopping a timer waits for it. It may claim, but must leave the waking. */
typedef void (*cco_timer_fire)(cco_timer *timer, cco_queue *claimed);

struct cco_timer {
    cco_heap_place place; /* its set's lock */
    cco_timer_fire fire;
    cco_loop *loop;
    bool pending; /* its set's lock */
};

typedef struct {
    cco_lock lock;
    cco_timer_heap heap;
    /* No timer is due before this. Stopping one leaves it alone, so deadlines that never fire wake nobody. */
    _Atomic int64_t next_check;
} cco_timers;

/* The time that far ahead on the calling code's clock, or CCO_NEVER. */
int64_t cco_timer_due(cco_thread *thread, int64_t delay);
void cco_timer_start_on(cco_timer *timer, cco_loop *loop, int64_t due, cco_timer_fire fire);
/* Afterwards `fire` is not running and will not run. */
void cco_timer_stop(cco_timer *timer, cco_thread *thread);

/* Fires those that are due, and returns exactly when the next is. */
int64_t cco_timers_fire(cco_timers *timers, int64_t now);
/* For a loop that ends. A generator which outlives it may still have a deadline there. */
void cco_timers_abandon(cco_timers *timers);
