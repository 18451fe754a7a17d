/* The simulator: cco_run with virtual time, and with a seed choosing among the coroutines that are ready. */
#include "sim/simulation.h"
#include "debug/dump.h"
#include "host/sim.h"
#include "task/drive.h"
#include "task/wait.h"

#include <stdio.h>

/* How long it waits for the real world before it says so. */
#define SILENCE (3 * CCO_SECOND)

typedef struct {
    cco_simulation base;
    cco_runnable **ready;
    size_t count;
    size_t capacity;
    cco_spin holds_lock;
    size_t holds; /* holds_lock; work on real threads that stops the clock */
    char *deadlock;
    int64_t uptime, boottime; /* at its start */
    int64_t speaks_at;        /* in real time; 0 unless it is waiting for the real world */
} simulation;

cco_simulation *cco_simulation_current(void) {
    cco_loop *loop = cco_this_thread()->loop;
    return loop && loop->is_simulated ? CCO_CONTAINER(loop, cco_simulation, runner.loop) : NULL;
}

void cco_simulation_begin(cco_simulation *self, uint64_t seed, int32_t budget, cco_site site, cco_body body,
                          void *context) {
    cco_thread *thread = cco_this_thread();
    self->outer_random = thread->random;
    self->outer_budget = cco_tasks_of(thread)->full_budget;
    thread->random = seed;
    cco_tasks_of(thread)->full_budget = budget;
    cco_runner_begin(&self->runner, site, body, context);
    self->runner.loop.is_simulated = true;
}

void cco_simulation_restore_thread(cco_simulation *self) {
    cco_thread *thread = cco_this_thread();
    thread->random = self->outer_random;
    cco_tasks_of(thread)->full_budget = self->outer_budget;
}

static bool is_held(simulation *self) {
    cco_spin_lock(&self->holds_lock);
    bool held = self->holds > 0;
    cco_spin_unlock(&self->holds_lock);
    return held;
}

static cco_runnable *choose_by_seed(cco_loop *loop) {
    simulation *self = CCO_CONTAINER(loop, simulation, base.runner.loop);
    for (cco_runnable *fresh; (fresh = cco_choose_oldest(loop));) {
        if (self->count == self->capacity) {
            self->capacity = self->capacity ? 2 * self->capacity : 16;
            self->ready = cco_checked(reallocarray(self->ready, self->capacity, sizeof(cco_runnable *)));
        }
        self->ready[self->count++] = fresh;
    }
    if (self->count == 0) return NULL;
    size_t pick = cco_random_below(cco_this_thread(), self->count);
    cco_runnable *chosen = self->ready[pick];
    self->ready[pick] = self->ready[--self->count];
    return chosen;
}

/* One turn a round, so that no coroutine switches straight to another. */
static bool run_one(simulation *self) {
    cco_loop_collect(&self->base.runner.loop);
    return cco_drive(&self->base.runner.loop, cco_this_thread(), 1, choose_by_seed);
}

static void await_real_world(simulation *self, bool is_held) {
    cco_runner *runner = &self->base.runner;
    if (self->speaks_at == 0) self->speaks_at = cco_clock() + SILENCE;
    if (cco_clock() >= self->speaks_at) {
        self->speaks_at = CCO_NEVER;
        char *waits = cco_describe(&runner->scheduler);
        fprintf(stderr, "CoKit: co_simulate is waiting, in real time, for %s\n%s",
                is_held ? "a co_task or an HTTP request; co_explore, in CoTesting, runs those in virtual time"
                        : "a descriptor",
                waits);
        free(waits);
    }
    cco_loop_sleep(&runner->loop, self->speaks_at);
}

static void handle_standstill(simulation *self) {
    cco_loop *loop = &self->base.runner.loop;
    bool held = is_held(self); /* before the news: work posts its result and then lets go */
    if (CCO_LOAD(loop->descriptor_waits, relaxed) > 0) cco_loop_poll(loop);
    if (loop->ready.first || CCO_LOAD(loop->has_news, relaxed)) return;
    int64_t next = cco_timers_fire(&loop->timers, loop->virtual_now);
    if (!held && next != CCO_NEVER) {
        loop->virtual_now = next;
    } else if (held || CCO_LOAD(loop->descriptor_waits, relaxed) > 0) {
        await_real_world(self, held);
    } else {
        /* The first time, clean-up under a shield gets its chance. If that is stuck too, the shields give way. */
        bool is_repeat = self->deadlock != NULL;
        if (!is_repeat) self->deadlock = cco_describe(&self->base.runner.scheduler);
        cco_runner_cancel_residents(&self->base.runner, is_repeat);
    }
}

cco_status cco_simulate(uint64_t seed, cco_site site, cco_body body, void *context, char **report) {
    simulation self = {.uptime = cco_clock(), .boottime = cco_read_clock(CLOCK_BOOTTIME)};
    cco_simulation_begin(&self.base, seed, CCO_BUDGET, site, body, context);
    while (cco_runner_continues(&self.base.runner)) {
        if (run_one(&self)) {
            self.speaks_at = 0;
        } else {
            handle_standstill(&self);
        }
    }
    while (is_held(&self)) {
        await_real_world(&self, true);
        cco_loop_collect(&self.base.runner.loop);
    }
    cco_status status = cco_runner_end(&self.base.runner);
    cco_simulation_restore_thread(&self.base);
    free(self.ready);
    *report = self.deadlock;
    return self.deadlock ? CCO_DEADLOCK : status;
}

int64_t cco_simulated_time(void) {
    cco_simulation *self = cco_simulation_current();
    return self ? self->runner.loop.virtual_now : -1;
}

bool cco_simulation_read_clock(clockid_t clock, struct timespec *time) {
    cco_simulation *current = cco_thread_if_attached() ? cco_simulation_current() : NULL;
    if (!current || current->host || (clock != CLOCK_MONOTONIC && clock != CLOCK_BOOTTIME)) return false;
    simulation *self = CCO_CONTAINER(current, simulation, base);
    uint64_t now =
        (uint64_t)(clock == CLOCK_BOOTTIME ? self->boottime : self->uptime) + current->runner.loop.virtual_now;
    *time = (struct timespec){(time_t)(now / CCO_SECOND), (long)(now % CCO_SECOND)};
    return true;
}

void *cco_simulation_hold(void) {
    cco_simulation *current = cco_simulation_current();
    if (!current || current->host) return NULL;
    simulation *self = CCO_CONTAINER(current, simulation, base);
    cco_spin_lock(&self->holds_lock);
    self->holds++;
    cco_spin_unlock(&self->holds_lock);
    return self;
}

void cco_simulation_let_go(void *hold) {
    simulation *self = hold;
    cco_spin_lock(&self->holds_lock); /* the simulation cannot end before the poke is done */
    self->holds--;
    cco_loop_poke(&self->base.runner.loop);
    cco_spin_unlock(&self->holds_lock);
}
