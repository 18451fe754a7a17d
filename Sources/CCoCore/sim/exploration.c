/* A simulation in which every coroutine yields at every call, and in which the host asks for one step at a time.
 * strategy.c says who takes it, virtual_clock.c moves the time, choices.c makes both repeatable, and journal.c keeps
 * the story. Only cco_exploration_post is called from another thread. */
#include "debug/dump.h"
#include "fiber/swift_state.h"
#include "sim/journal.h"
#include "sim/simulation.h"
#include "sim/strategy.h"
#include "sim/virtual_clock.h"
#include "task/drive.h"

/* The sequences of random numbers that select can be given. A counterexample's seed must have room for one. */
enum { RANDOM_SEQUENCES = 1024 };

typedef struct {
    cco_timer timer;
    cco_exploration *exploration;
    cco_action action;
    void *context;
    void *next; /* among those that have fired */
} delayed_call;

struct cco_exploration {
    cco_simulation simulation;
    cco_choices choices;
    cco_strategy strategy;
    cco_virtual_clock clock;
    cco_journal journal;
    cco_candidate *ready; /* oldest first */
    size_t ready_count;
    cco_candidate *candidates; /* scratch */
    size_t room;               /* in `ready`; `candidates` has room for the timers too */
    delayed_call *fired, *last_fired;
    uint64_t turn;
    uint64_t timers_due_since;
    bool is_stepping;
    bool was_woken_from_outside;
};

static cco_loop *loop_of(cco_exploration *self) { return &self->simulation.runner.loop; }

static void make_room(cco_exploration *self, size_t room) {
    self->room = room;
    self->ready = cco_checked(reallocarray(self->ready, room, sizeof *self->ready));
    self->candidates = cco_checked(reallocarray(self->candidates, room + CCO_NEAREST_TIMERS, sizeof *self->ready));
}

static void add_ready(cco_exploration *self, cco_runnable *runnable, cco_strand *strand, bool keeps_order) {
    if (self->ready_count == self->room) make_room(self, 2 * self->room);
    self->ready[self->ready_count++] = (cco_candidate){strand, runnable, self->turn, 0, keeps_order};
}

/* Takes over what has been woken or launched since the last time. */
static void gather(cco_exploration *self) {
    for (cco_runnable *fresh; (fresh = cco_choose_oldest(loop_of(self)));) {
        cco_strand *strand = fresh->is_job ? cco_journal_add_strand(&self->journal, CCO_STRAND_JOB)
                                           : cco_journal_strand_of(&self->journal, cco_coroutine_of(&fresh->waiter));
        add_ready(self, fresh, strand, false);
    }
}

static void take_news(cco_exploration *self) {
    cco_loop *loop = loop_of(self);
    gather(self);
    if (CCO_LOAD(loop->has_news, relaxed)) {
        cco_loop_take_inbox(loop);
        self->was_woken_from_outside |= loop->ready.first != NULL;
    }
    if (cco_exploration_waits_for_descriptors(self)) cco_loop_poll(loop);
    gather(self);
}

static size_t list_candidates(cco_exploration *self) {
    cco_heap_node due[CCO_NEAREST_TIMERS];
    size_t count = cco_virtual_clock_due(&self->clock, due);
    if (count == 0) self->timers_due_since = self->turn;
    for (size_t i = 0; i < count; i++) {
        self->candidates[i] =
            (cco_candidate){NULL, due[i].place, self->timers_due_since, (int64_t)due[i].place->sequence, false};
    }
    bool has_ordered = false;
    for (size_t i = 0; i < self->ready_count; i++) {
        if (!(self->ready[i].keeps_order && has_ordered)) self->candidates[count++] = self->ready[i];
        has_ordered |= self->ready[i].keeps_order;
    }
    return count;
}

static void remove_ready(cco_exploration *self, void *subject) {
    size_t index = 0;
    while (self->ready[index].subject != subject) index++;
    memmove(&self->ready[index], &self->ready[index + 1], (--self->ready_count - index) * sizeof *self->ready);
}

static void run(cco_exploration *self, cco_runnable *runnable) {
    cco_thread *thread = cco_this_thread();
    CCO_STORE(loop_of(self)->turns, 0, relaxed); /* so that no coroutine switches straight to another */
    if (runnable->is_job) {
        cco_run_ready(runnable, thread);
        return;
    }
    cco_coroutine *coroutine = cco_coroutine_of(&runnable->waiter);
    cco_coroutine_retain(coroutine);
    cco_tasks_of(thread)->has_paused = false;
    cco_run_ready(runnable, thread);
    cco_journal_observe(&self->journal, coroutine, cco_tasks_of(thread)->has_paused);
    cco_release(coroutine);
}

/* A timer fires under a lock, so its call waits for the end of the step. */
static void note_fired(cco_timer *timer, cco_queue *claimed) {
    (void)claimed;
    delayed_call *call = CCO_CONTAINER(timer, delayed_call, timer);
    cco_exploration *self = call->exploration;
    if (self->fired) {
        self->last_fired->next = call;
    } else {
        self->fired = call;
    }
    self->last_fired = call;
}

static void make_delayed_calls(cco_exploration *self) {
    for (delayed_call *call; (call = self->fired);) {
        self->fired = call->next;
        call->action(call->context);
        free(call);
    }
}

bool cco_exploration_step(cco_exploration *self) {
    take_news(self);
    size_t count = list_candidates(self);
    if (count == 0) return false;
    bool is_forced;
    cco_candidate next = self->candidates[cco_strategy_pick(&self->strategy, &self->choices, self->candidates, count,
                                                            self->turn++, &is_forced)];
    cco_step *step = &self->journal.current;
    *step = (cco_step){.strand = next.strand, .is_forced = is_forced, .time = loop_of(self)->virtual_now};
    self->is_stepping = true;
    if (next.strand) {
        remove_ready(self, next.subject);
        run(self, next.subject);
    } else {
        step->end = CCO_STEP_TIMER;
        step->due = cco_virtual_clock_fire(&self->clock, next.subject);
        self->timers_due_since = self->turn;
    }
    make_delayed_calls(self);
    self->is_stepping = false;
    cco_journal_conclude_step(&self->journal);
    self->journal.is_closed = self->choices.is_closed;
    cco_virtual_clock_charge(&self->clock, step->end == CCO_STEP_PAUSED);
    return true;
}

static cco_status do_nothing(void *unused) {
    (void)unused;
    return CCO_OK;
}

cco_exploration *cco_exploration_begin(const cco_plan *plan, cco_site site, cco_body body, void *context, void *host) {
    cco_exploration *self = cco_allocate_zeroed(sizeof *self, _Alignof(cco_exploration));
    make_room(self, CCO_NEAREST_TIMERS);
    self->choices = (cco_choices){.plan = *plan, .random = plan->seed};
    cco_strategy_init(&self->strategy, &self->choices);
    self->clock.loop = loop_of(self);
    self->simulation.host = host;
    uint32_t sequence = cco_exploration_choose(self, RANDOM_SEQUENCES);
    cco_simulation_begin(&self->simulation, sequence, 0, site, body ? body : do_nothing, context);
    if (!body) cco_run_ready(cco_choose_oldest(loop_of(self)), cco_this_thread());
    return self;
}

void *cco_exploration_host(void) {
    cco_simulation *simulation = cco_simulation_current();
    return simulation ? simulation->host : NULL;
}

void cco_exploration_leave(cco_exploration *self) {
    cco_runner *runner = &self->simulation.runner;
    cco_loop_leave(runner->outer);
    cco_mask_leave(&runner->mask);
    cco_simulation_restore_thread(&self->simulation);
}

void cco_exploration_free(cco_exploration *self) {
    cco_journal_clear(&self->journal);
    free(self->choices.deviations);
    free(self->clock.moments);
    free(self->ready);
    free(self->candidates);
    if (cco_exploration_has_work(self)) return; /* a coroutine that never ended can still be woken to its loop */
    cco_loop_destroy(loop_of(self));
    free(self);
}

bool cco_exploration_advance(cco_exploration *self) { return cco_virtual_clock_jump(&self->clock, &self->choices); }

void cco_exploration_pass_time(cco_exploration *self, int64_t nanoseconds) {
    int64_t now = cco_exploration_time(self);
    if (nanoseconds < CCO_NEVER - now) cco_virtual_clock_set(&self->clock, now + nanoseconds);
}

int64_t cco_exploration_time(cco_exploration *self) { return loop_of(self)->virtual_now; }

bool cco_exploration_await_news(cco_exploration *self, int64_t nanoseconds) {
    if (nanoseconds > 0) cco_loop_sleep(loop_of(self), cco_clock() + nanoseconds);
    take_news(self);
    return self->ready_count > 0;
}

bool cco_exploration_waits_for_descriptors(cco_exploration *self) {
    return CCO_LOAD(loop_of(self)->descriptor_waits, relaxed) > 0;
}

bool cco_exploration_has_used_descriptors(cco_exploration *self) {
    return CCO_LOAD(loop_of(self)->epoll, relaxed) >= 0;
}

bool cco_exploration_was_woken_from_outside(cco_exploration *self) { return self->was_woken_from_outside; }

bool cco_exploration_body_has_ended(cco_exploration *self) { return self->simulation.runner.body_has_ended; }

bool cco_exploration_has_work(cco_exploration *self) {
    return CCO_LOAD(self->simulation.runner.admissions, acquire) != self->simulation.runner.dismissals;
}

void cco_exploration_cancel_coroutines(cco_exploration *self, bool through_shields) {
    cco_runner_cancel_residents(&self->simulation.runner, through_shields);
}

char *cco_exploration_describe(cco_exploration *self) { return cco_describe(&self->simulation.runner.scheduler); }

uint32_t cco_exploration_choose(cco_exploration *self, uint32_t count) {
    return cco_choices_make(&self->choices, count, cco_choices_roll(&self->choices, count));
}

bool cco_exploration_happens(cco_exploration *self, uint32_t one_in) {
    return cco_choices_make(&self->choices, 2, cco_choices_roll(&self->choices, one_in) == 0);
}

bool cco_exchange_current_task(void **task) {
    void **current = cco_swift_word(CCO_SWIFT_TASK);
    if (!current) return false;
    void *previous = *current;
    *current = *task;
    *task = previous;
    return true;
}

cco_strand *cco_exploration_add_strand(cco_exploration *self, cco_strand_kind kind) {
    return cco_journal_add_strand(&self->journal, kind);
}

size_t cco_exploration_strand_count(cco_exploration *self) { return self->journal.strand_count; }

cco_strand *cco_exploration_strand(cco_exploration *self, size_t number) { return self->journal.strands[number]; }

void cco_exploration_submit(cco_exploration *self, cco_strand *strand, bool keeps_order, cco_job_body body, void *job,
                            void *context) {
    gather(self);
    cco_exploration_post(self, body, job, context);
    add_ready(self, cco_choose_oldest(loop_of(self)), strand, keeps_order);
}

bool cco_exploration_has_lone_job(cco_exploration *self) {
    gather(self);
    for (size_t i = self->ready_count; i-- > 0;) {
        if (self->ready[i].strand->kind == CCO_STRAND_JOB) return true;
    }
    return false;
}

void cco_exploration_post(cco_exploration *self, cco_job_body body, void *job, void *context) {
    cco_swift_job_submit(&self->simulation.runner.scheduler, CCO_PRIORITY_DEFAULT, body, job, context);
}

void cco_exploration_after(cco_exploration *self, int64_t delay, cco_action action, void *context) {
    int64_t due = cco_timer_due(cco_this_thread(), delay > 0 ? delay : 0);
    if (due == CCO_NEVER) return;
    delayed_call *call = cco_checked(malloc(sizeof *call));
    *call = (delayed_call){.exploration = self, .action = action, .context = context};
    cco_timer_start_on(&call->timer, loop_of(self), due, note_fired);
}

cco_step *cco_exploration_current_step(cco_exploration *self) { return &self->journal.current; }

void cco_exploration_pass_step_to(cco_exploration *self, cco_strand *strand) {
    cco_step *step = &self->journal.current;
    if (step->strand && step->strand->kind != CCO_STRAND_JOB) {
        cco_journal_conclude_step(&self->journal);
        *step = (cco_step){.time = loop_of(self)->virtual_now};
    }
    self->strategy.previous = step->strand = strand;
}

void cco_exploration_close_record(cco_exploration *self) {
    self->choices.is_closed = true;
    if (!self->is_stepping) self->journal.is_closed = true;
}

cco_record cco_exploration_record(cco_exploration *self) {
    cco_choices *choices = &self->choices;
    return (cco_record){choices->deviations, choices->deviation_count, choices->count, choices->fingerprint,
                        self->journal.step_count};
}

const cco_step *cco_exploration_step_at(cco_exploration *self, size_t number) {
    return &self->journal.steps[number % CCO_KEPT_STEPS];
}
