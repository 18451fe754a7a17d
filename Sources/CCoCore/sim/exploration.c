/* What a strategy outside the engine sees of a simulation, and can do to it. */
#include "debug/survey.h"
#include "fiber/frames.h"
#include "fiber/swift_state.h"
#include "sim/simulation.h"
#include "task/drive.h"

typedef struct {
    cco_timer timer;
    void (*ring)(cco_frame *alarm);
} host_timer;

void *cco_exploration_host(void) {
    cco_simulation *self = cco_simulation_current();
    return self ? self->strategy.host : NULL;
}

cco_simulation_state cco_simulation_look(cco_simulation *self) {
    cco_runner *runner = &self->runner;
    return (cco_simulation_state){runner->body_has_ended, CCO_LOAD(runner->admissions, acquire) != runner->dismissals,
                                  CCO_LOAD(runner->loop.epoll, relaxed) >= 0, self->was_woken_from_outside};
}

void cco_simulation_cancel(cco_simulation *self, bool through_shields) {
    cco_runner_cancel_residents(&self->runner, through_shields);
}

char *cco_simulation_describe(cco_simulation *self) { return cco_describe(&self->runner.scheduler); }

cco_scheduler *cco_simulation_scheduler(cco_simulation *self) { return &self->runner.scheduler; }

cco_ready cco_simulation_take_ready(cco_simulation *self) {
    cco_runnable *next = cco_choose_oldest(&self->runner.loop);
    if (!next) return (cco_ready){.runnable = NULL};
    if (next->is_job) return (cco_ready){next, .body = ((cco_job *)next)->body};
    cco_coroutine *coroutine = cco_coroutine_of(&next->waiter);
    return (cco_ready){next, coroutine, coroutine->name, .site = cco_coroutine_site(coroutine)};
}

bool cco_simulation_is_quiet(cco_simulation *self) {
    cco_loop *loop = &self->runner.loop;
    return !loop->ready.first && !CCO_LOAD(loop->has_news, relaxed) && CCO_LOAD(loop->descriptor_waits, relaxed) == 0 &&
           cco_simulation_next_due(self) > loop->virtual_now;
}

static void observe(cco_coroutine *coroutine, bool has_paused, cco_stop *stop) {
    bool is_parked = coroutine->departure == CCO_PARKED;
    stop->end = is_parked ? CCO_STEP_WAITS : has_paused ? CCO_STEP_PAUSED : CCO_STEP_COULD_GO_ON;
    stop->waits_on = is_parked ? coroutine->waits_on : NULL;
    stop->place.count = cco_fiber_backtrace(coroutine->ready.top, stop->place.addresses, CCO_PLACE_FRAMES);
}

void cco_simulation_run(cco_simulation *self, cco_runnable *runnable, cco_stop *stop) {
    cco_thread *thread = cco_this_thread();
    CCO_STORE(self->runner.loop.turns, 0, relaxed); /* so that no coroutine switches straight to another */
    if (runnable->is_job) return cco_run_ready(runnable, thread);
    cco_coroutine *coroutine = cco_coroutine_of(&runnable->waiter);
    cco_coroutine_retain(coroutine);
    cco_tasks_of(thread)->has_paused = false;
    cco_run_ready(runnable, thread);
    if (cco_coroutine_is_finished(coroutine)) {
        *stop = (cco_stop){.end = CCO_STEP_ENDED};
    } else {
        observe(coroutine, cco_tasks_of(thread)->has_paused, stop);
    }
    cco_release(coroutine);
}

size_t cco_simulation_timers(cco_simulation *self, int64_t limit, cco_pending_timer *found) {
    if (cco_simulation_next_due(self) > limit) return 0;
    cco_timer_heap *heap = &self->runner.loop.timers.heap;
    size_t count = 0;
    for (size_t i = 0; i < heap->count && i < CCO_NEAREST_TIMERS; i++) {
        cco_heap_node node = heap->nodes[i];
        if (node.due <= limit) found[count++] = (cco_pending_timer){node.place, node.due, node.place->sequence};
    }
    return count;
}

void cco_simulation_fire(cco_simulation *self, void *timer) {
    cco_timers *timers = &self->runner.loop.timers;
    cco_heap_remove(&timers->heap, timer);
    cco_heap_add(&timers->heap, timer, INT64_MIN);
    cco_timers_fire(timers, INT64_MIN);
}

uint64_t cco_simulation_set_time(cco_simulation *self, int64_t time) {
    self->runner.loop.virtual_now = time;
    return self->runner.loop.timers.heap.additions;
}

static void ring_alarm(cco_timer *timer, cco_queue *claimed) {
    (void)claimed;
    ((host_timer *)timer)->ring((cco_frame *)timer);
}

void cco_alarm_set(cco_frame *alarm, cco_simulation *self, int64_t due, void (*ring)(cco_frame *alarm)) {
    host_timer *own = CCO_FRAME_AS(host_timer, alarm);
    own->ring = ring;
    cco_timer_start_on(&own->timer, &self->runner.loop, due, ring_alarm);
}

void cco_alarm_stop(cco_frame *alarm) { cco_timer_stop(&CCO_FRAME_AS(host_timer, alarm)->timer, cco_this_thread()); }

uint32_t cco_simulation_roll(uint64_t *state, uint32_t bound) { return (uint32_t)cco_random_from(state, bound); }

bool cco_exchange_current_task(void **task) {
    void **current = cco_swift_word(CCO_SWIFT_TASK);
    if (!current) return false;
    void *previous = *current;
    *current = *task;
    *task = previous;
    return true;
}
