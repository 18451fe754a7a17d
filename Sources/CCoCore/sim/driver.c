/* The one driver under co_simulate and co_explore. It takes steps while there are any. At a standstill it waits for the
 * real world if that owes an answer, and otherwise moves the clock; and if there is no timer, that is a deadlock.
 *
 * Work that holds the simulation stops its clock. A descriptor may never be ready, and a deadline must still end the
 * wait for it, so that only slows the clock to the pace of real time. */
#include "debug/survey.h"
#include "sim/simulation.h"
#include "task/wait.h"

#include <stdio.h>
#include <sys/param.h>

/* A wait for the real world that lasts this long is mentioned on stderr. */
#define LONG_SILENCE (3 * CCO_SECOND)
/* After this a descriptor is taken to be idle, as a listener's is, since an hour's sleep must not take an hour. */
#define LONGEST_SILENCE (5 * CCO_SECOND)
/* What a descriptor or held work is still given, once one has outlasted its wait. Enough for an echo. Guessed. */
#define GRACE (20 * CCO_MILLISECOND)

cco_simulation *cco_simulation_current(void) {
    cco_thread *thread = cco_thread_if_attached();
    return thread && cco_is_simulating(thread) ? CCO_CONTAINER(thread->loop, cco_simulation, runner.loop) : NULL;
}

int64_t cco_simulated_time(void) {
    cco_simulation *self = cco_simulation_current();
    return self ? self->runner.loop.virtual_now : -1;
}

cco_simulation *cco_simulation_begin(const cco_strategy *strategy, uint64_t seed, cco_site site, cco_body body,
                                     void *context) {
    cco_thread *thread = cco_this_thread();
    cco_simulation *self = cco_allocate_zeroed(sizeof *self, _Alignof(cco_simulation));
    self->strategy = *strategy;
    self->outer_random = thread->random;
    self->outer_budget = cco_tasks_of(thread)->full_budget;
    thread->random = seed;
    cco_tasks_of(thread)->full_budget = strategy->host ? 0 : CCO_BUDGET;
    cco_runner_begin(&self->runner, site, body, context);
    self->runner.loop.is_simulated = true;
    return self;
}

void cco_simulation_end(cco_simulation *self) {
    cco_thread *thread = cco_this_thread();
    thread->random = self->outer_random;
    cco_tasks_of(thread)->full_budget = self->outer_budget;
    if (cco_simulation_look(self).has_work) { /* a coroutine that never ended can still be woken to its loop */
        cco_loop_leave(self->runner.outer);
        cco_mask_leave(&self->runner.mask);
        return;
    }
    cco_spin_lock(&self->holds_lock);
    self->has_ended = true;
    self->holds++;
    cco_spin_unlock(&self->holds_lock);
    cco_runner_end(&self->runner);
    cco_simulation_let_go(self);
}

void cco_simulation_hold_for_host(cco_simulation *self) {
    cco_spin_lock(&self->holds_lock);
    self->holds++;
    cco_spin_unlock(&self->holds_lock);
    self->silence.began = 0;
}

cco_simulation *cco_simulation_hold(const char *escape) {
    cco_simulation *self = cco_simulation_current();
    if (!self || (self->strategy.note_escape && !escape)) return NULL;
    if (self->strategy.note_escape) self->strategy.note_escape(self->strategy.context, escape);
    cco_simulation_hold_for_host(self);
    return self;
}

void cco_simulation_let_go(cco_simulation *held) {
    cco_spin_lock(&held->holds_lock); /* the simulation cannot end before the poke is done */
    bool is_last = --held->holds == 0 && held->has_ended;
    if (!held->has_ended) cco_loop_poke(&held->runner.loop);
    cco_spin_unlock(&held->holds_lock);
    if (is_last) free(held);
}

bool cco_simulation_is_held(cco_simulation *self) {
    cco_spin_lock(&self->holds_lock);
    bool is_held = self->holds > 0;
    cco_spin_unlock(&self->holds_lock);
    return is_held;
}

/* No lock is needed to read the heap: only the simulation's thread has timers on its loop. */
int64_t cco_simulation_next_due(cco_simulation *self) {
    cco_timer_heap *heap = &self->runner.loop.timers.heap;
    return heap->count > 0 ? heap->nodes[0].due : CCO_NEVER;
}

/* Returns whether another thread or a descriptor has made something ready. */
static bool take_news(cco_simulation *self) {
    cco_loop *loop = &self->runner.loop;
    cco_queue earlier = loop->ready;
    if (CCO_LOAD(loop->has_news, relaxed)) cco_loop_take_inbox(loop);
    self->was_woken_from_outside |= memcmp(&earlier, &loop->ready, sizeof earlier) != 0;
    if (CCO_LOAD(loop->descriptor_waits, relaxed) > 0) cco_loop_poll(loop);
    if (memcmp(&earlier, &loop->ready, sizeof earlier) == 0) return false;
    self->silence.began = 0;
    return true;
}

static void mention(cco_simulation *self, const char *what) {
    char *waits = cco_describe(&self->runner.scheduler);
    fprintf(stderr, "CoKit: %s %s\n%s", self->strategy.host ? "co_explore" : "co_simulate", what, waits);
    free(waits);
}

/* Sleeps until there is news, and returns false if the silence has lasted for `limit` already. */
static bool sleep_within(cco_simulation *self, int64_t limit) {
    int64_t now = cco_clock();
    int64_t left = limit - (now - self->silence.began);
    if (left <= 0) return false;
    const cco_strategy *strategy = &self->strategy;
    if (strategy->set_asleep) strategy->set_asleep(strategy->context, true);
    cco_loop_sleep(&self->runner.loop, now + MIN(left, LONG_SILENCE));
    if (strategy->set_asleep) strategy->set_asleep(strategy->context, false);
    if (self->runner.loop.ready.first) self->silence.began = 0;
    return true;
}

/* The same, for a world that owes an answer. */
static bool await_answer(cco_simulation *self, bool is_held, bool has_timer) {
    cco_patience *patience = self->strategy.patience;
    cco_silence *silence = &self->silence;
    if (!silence->was_mentioned && !self->strategy.host && !patience->ignores_descriptors &&
        cco_clock() - silence->began >= LONG_SILENCE) {
        silence->was_mentioned = true;
        mention(self, is_held ? "is waiting, in real time, for a co_task, a process or an HTTP request; co_explore, in "
                                "CoTesting, runs Tasks and requests in virtual time"
                              : "is waiting, in real time, for a descriptor");
    }
    if (!has_timer) return sleep_within(self, patience->before_deadlock);
    if (is_held) {
        if (sleep_within(self, patience->for_work)) return true;
        patience->for_work = GRACE; /* that work may be waiting for the simulation */
        return false;
    }
    int64_t gap = cco_simulation_next_due(self) - silence->began_virtually;
    if (sleep_within(self, MIN(gap, patience->ignores_descriptors ? GRACE : LONGEST_SILENCE))) return true;
    if (gap > LONGEST_SILENCE && !patience->ignores_descriptors) {
        patience->ignores_descriptors = true;
        mention(self, "has waited five seconds for a descriptor, and its clock now moves on without it");
    }
    return false;
}

static bool await_surprise(cco_simulation *self) {
    cco_patience *patience = self->strategy.patience;
    if (patience->for_surprise == 0) return false;
    self->silence.began = cco_clock();
    while (sleep_within(self, patience->was_surprised ? LONGEST_SILENCE : patience->for_surprise)) {
        if (take_news(self) || self->runner.loop.ready.first) return patience->was_surprised = true;
    }
    return false;
}

/* Returns whether anything may still run. */
static bool handle_standstill(cco_simulation *self, bool is_winding_up) {
    cco_loop *loop = &self->runner.loop;
    bool is_held = cco_simulation_is_held(self); /* before the news: work posts its result and then lets go */
    if (take_news(self) || loop->ready.first) return true;
    unsigned descriptor_waits = is_winding_up ? 0 : CCO_LOAD(loop->descriptor_waits, relaxed);
    if (self->silence.began == 0 || descriptor_waits > self->descriptor_waits) {
        self->silence = (cco_silence){cco_clock(), loop->virtual_now, false};
    }
    self->descriptor_waits = descriptor_waits;
    bool has_timer = cco_simulation_next_due(self) != CCO_NEVER;
    if ((is_held || descriptor_waits > 0) && await_answer(self, is_held, has_timer || is_winding_up)) return true;
    if (has_timer) return self->strategy.advance(self->strategy.context);
    return !is_winding_up && await_surprise(self);
}

bool cco_simulation_drive(cco_simulation *self, bool (*is_done)(void *context), bool is_winding_up) {
    void *context = self->strategy.context;
    while (!is_done(context)) {
        take_news(self);
        if (!self->strategy.step(context) && !handle_standstill(self, is_winding_up)) return is_done(context);
    }
    return true;
}
