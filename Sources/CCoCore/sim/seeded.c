/* cco_simulate's strategy: the seed picks among all that are ready, and each timer fires exactly when it is due. */
#include "sim/simulation.h"
#include "task/drive.h"

typedef struct {
    cco_simulation *simulation;
    cco_runnable **ready;
    size_t count;
    size_t capacity;
    int64_t uptime, boottime; /* at its start */
} seeded;

static cco_runnable *choose_by_seed(cco_loop *loop) {
    seeded *self = cco_simulation_current()->strategy.context;
    for (cco_runnable *fresh; (fresh = cco_choose_oldest(loop));) {
        CCO_MAKE_ROOM(self->ready, self->count, self->capacity);
        self->ready[self->count++] = fresh;
    }
    if (self->count == 0) return NULL;
    size_t pick = cco_random_below(cco_this_thread(), self->count);
    cco_runnable *chosen = self->ready[pick];
    self->ready[pick] = self->ready[--self->count];
    return chosen;
}

/* One turn a round, so that no coroutine switches straight to another. */
static bool step(void *context) {
    cco_loop *loop = &((seeded *)context)->simulation->runner.loop;
    cco_loop_collect(loop);
    return cco_drive(loop, cco_this_thread(), 1, choose_by_seed);
}

static bool advance(void *context) {
    cco_simulation *simulation = ((seeded *)context)->simulation;
    cco_simulation_set_time(simulation, cco_simulation_next_due(simulation));
    return true;
}

static bool is_done(void *context) {
    cco_simulation *simulation = ((seeded *)context)->simulation;
    return !cco_runner_continues(&simulation->runner) && !cco_simulation_is_held(simulation);
}

cco_status cco_simulate(uint64_t seed, cco_site site, cco_body body, void *context, char **report) {
    seeded self = {.uptime = cco_clock(), .boottime = cco_read_clock(CLOCK_BOOTTIME)};
    cco_patience patience = {.for_work = CCO_NEVER, .before_deadlock = CCO_NEVER};
    cco_strategy strategy = {.step = step, .advance = advance, .context = &self, .patience = &patience};
    self.simulation = cco_simulation_begin(&strategy, seed, site, body, context);
    *report = NULL;
    while (!cco_simulation_drive(self.simulation, is_done, false)) {
        /* The first time, clean-up under a shield gets its chance. If that is stuck too, the shields give way. */
        bool is_repeat = *report != NULL;
        if (!is_repeat) *report = cco_simulation_describe(self.simulation);
        cco_simulation_cancel(self.simulation, is_repeat);
    }
    cco_status status = *report ? CCO_DEADLOCK : self.simulation->runner.status;
    cco_simulation_end(self.simulation);
    free(self.ready);
    return status;
}

bool cco_simulation_read_clock(clockid_t clock, struct timespec *time) {
    cco_simulation *simulation = cco_simulation_current();
    if (!simulation || simulation->strategy.host || (clock != CLOCK_MONOTONIC && clock != CLOCK_BOOTTIME)) return false;
    seeded *self = simulation->strategy.context;
    int64_t start = clock == CLOCK_BOOTTIME ? self->boottime : self->uptime;
    uint64_t now = (uint64_t)start + (uint64_t)simulation->runner.loop.virtual_now;
    *time = (struct timespec){(time_t)(now / CCO_SECOND), (long)(now % CCO_SECOND)};
    return true;
}
