/* The simulator: cco_run with virtual time, and with a seed choosing among the coroutines that are ready. */
#include "debug/dump.h"
#include "host/sim.h"
#include "sched/runner.h"
#include "task/drive.h"
#include "task/wait.h"

typedef struct {
    cco_runner runner;
    cco_runnable **ready;
    size_t count;
    size_t capacity;
    cco_spin holds_lock;
    size_t holds; /* holds_lock; work on real threads that stops the clock */
    char *deadlock;
} simulation;

static simulation *current(void) {
    cco_loop *loop = cco_this_thread()->loop;
    return loop && loop->is_simulated ? CCO_CONTAINER(loop, simulation, runner.loop) : NULL;
}

static bool is_held(simulation *self) {
    cco_spin_lock(&self->holds_lock);
    bool held = self->holds > 0;
    cco_spin_unlock(&self->holds_lock);
    return held;
}

static cco_runnable *choose_by_seed(cco_loop *loop) {
    simulation *self = CCO_CONTAINER(loop, simulation, runner.loop);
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
    cco_loop_collect(&self->runner.loop);
    return cco_drive(&self->runner.loop, cco_this_thread(), 1, choose_by_seed);
}

static void handle_standstill(simulation *self) {
    cco_loop *loop = &self->runner.loop;
    bool held = is_held(self); /* before the news: work posts its result and then lets go */
    if (CCO_LOAD(loop->descriptor_waits, relaxed) > 0) cco_loop_poll(loop);
    if (loop->ready.first || CCO_LOAD(loop->has_news, relaxed)) return;
    int64_t next = cco_timers_fire(&loop->timers, loop->virtual_now);
    if (!held && next != CCO_NEVER) {
        loop->virtual_now = next;
    } else if (held || CCO_LOAD(loop->descriptor_waits, relaxed) > 0) {
        cco_loop_sleep(loop, CCO_NEVER);
    } else {
        /* The first time, clean-up under a shield gets its chance. If that is stuck too, the shields give way. */
        bool is_repeat = self->deadlock != NULL;
        if (!is_repeat) self->deadlock = cco_describe(&self->runner.scheduler);
        cco_runner_cancel_residents(&self->runner, is_repeat);
    }
}

cco_status cco_simulate(uint64_t seed, cco_site site, cco_body body, void *context, char **report) {
    cco_thread *thread = cco_this_thread();
    uint64_t outer_random = thread->random;
    thread->random = seed;
    simulation self = {0};
    cco_runner_begin(&self.runner, site, body, context);
    self.runner.loop.is_simulated = true;
    while (cco_runner_continues(&self.runner)) {
        if (!run_one(&self)) handle_standstill(&self);
    }
    while (is_held(&self)) {
        cco_loop_sleep(&self.runner.loop, CCO_NEVER);
        cco_loop_collect(&self.runner.loop);
    }
    cco_status status = cco_runner_end(&self.runner);
    thread->random = outer_random;
    free(self.ready);
    *report = self.deadlock;
    return self.deadlock ? CCO_DEADLOCK : status;
}

int64_t cco_simulated_time(void) {
    simulation *self = current();
    return self ? self->runner.loop.virtual_now : -1;
}

void *cco_simulation_hold(void) {
    simulation *self = current();
    if (!self) return NULL;
    cco_spin_lock(&self->holds_lock);
    self->holds++;
    cco_spin_unlock(&self->holds_lock);
    return self;
}

void cco_simulation_let_go(void *hold) {
    simulation *self = hold;
    cco_spin_lock(&self->holds_lock); /* the simulation cannot end before the poke is done */
    self->holds--;
    cco_loop_poke(&self->runner.loop);
    cco_spin_unlock(&self->holds_lock);
}
