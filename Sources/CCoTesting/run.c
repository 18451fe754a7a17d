#include "run.h"
#include "clocks.h"
#include "dispatch.h"
#include "survivors.h"
#include "tasks.h"
#include "waits.h"
#include "watchdog.h"

#include <pthread.h>

/* The sequences of random numbers that select can be given. A counterexample's seed must have room for one. */
enum { RANDOM_SEQUENCES = 1024 };
/* For each stage of winding up. What ignores cancellation for longer is left where it is. */
enum { MOST_STEPS_TO_WIND_UP = 10000, MOST_STAGES = 4 };

_Thread_local cct_run *cct_run_of_thread;

/* Runs share a program's globals: its main actor's state, its locks, and the Tasks that serve it. So they take turns,
 * and one gives its turn up only while it waits for the real world. */
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the next two */
static cct_run *live_runs;
static uint32_t last_serial;

cct_search *cct_search_begin(bool shares_locals) {
    cco_patience patience = {
        .for_work = 2 * CCO_SECOND, .before_deadlock = 10 * CCO_SECOND, .for_surprise = 100 * CCO_MILLISECOND};
    return CCT_NEW(cct_search, .patience = patience, swift_task_getCurrent(), shares_locals);
}

void cct_search_expect_no_surprises(cct_search *search) {
    if (!search->patience.was_surprised) search->patience.for_surprise = 0;
}

bool cct_search_conclude(cct_search *search) {
    search->is_over = true;
    return search->spared_count > 0;
}

void cct_search_end(cct_search *search) {
    cct_survivors_release(search);
    free(search);
}

cct_run *cct_run_lock(uint32_t serial) {
    pthread_mutex_lock(&lock);
    cct_run *run = live_runs;
    while (run && run->serial != serial) run = run->next;
    if (!run) pthread_mutex_unlock(&lock);
    return run;
}

void cct_run_unlock(void) { pthread_mutex_unlock(&lock); }

cct_run *cct_run_driven(void) { return cct_run_of_thread && cco_exploration_host() ? cct_run_of_thread : NULL; }

static bool advance(void *context) {
    cct_run *run = context;
    if (run->phase == CCT_DRAINING || run->phase == CCT_CLOSING) return false;
    cct_clock_jump(&run->clock, &run->choices);
    return true;
}

static void set_asleep(void *context, bool is_asleep) {
    if (is_asleep) {
        cct_watchdog_watch(NULL);
        pthread_mutex_unlock(&turn);
    } else {
        pthread_mutex_lock(&turn);
        cct_watchdog_watch(context);
    }
}

static void note_described(void *run, const char *escape) {
    cct_run_note_escape(run, CCT_ESCAPE_DESCRIBED, escape, NULL);
}

static cco_status do_nothing(void *unused) {
    (void)unused;
    return CCO_OK;
}

static cco_status run_body(void *context) {
    cct_run *run = context;
    return run->body(run->context);
}

/* So that no run's times are rounded differently from another's. */
static int64_t next_whole_second(clockid_t clock) { return (cct_real_time(clock) / CCO_SECOND + 1) * CCO_SECOND; }

cct_run *cct_run_begin(cct_search *search, const cct_plan *plan, cco_body body, cct_reporter report, void *context,
                       void *host) {
    cct_run *run = CCT_NEW(cct_run, search, .body = body, .report = report, .context = context,
                           .choices = {.plan = *plan, .random = plan->seed});
    set_asleep(run, false);
    run->uptime_at_start = next_whole_second(CLOCK_MONOTONIC);
    run->boottime_at_start = next_whole_second(CLOCK_BOOTTIME);
    TAILQ_INIT(&run->alarms);
    TAILQ_INIT(&run->rung_alarms);
    cct_journal_init(&run->journal);
    cct_strategy_init(&run->strategy, &run->choices);
    cco_strategy strategy = {cct_take_step, advance, set_asleep, note_described, run, host, &search->patience};
    run->simulation = run->clock.simulation = cco_simulation_begin(
        &strategy, cct_run_choose(run, RANDOM_SEQUENCES), (cco_site){"the body", 0}, body ? run_body : do_nothing, run);
    if (!body) cco_simulation_run(run->simulation, cco_simulation_take_ready(run->simulation).runnable, &(cco_stop){0});
    pthread_mutex_lock(&lock);
    run->serial = ++last_serial;
    run->next = live_runs;
    live_runs = run;
    pthread_mutex_unlock(&lock);
    cct_survivors_welcome(run);
    cct_watchdog_catch_traps();
    return cct_run_of_thread = run;
}

void cct_run_end_body(cct_run *run) { run->task_has_ended = true; }

static bool has_body_ended(cct_run *run) {
    return run->body ? cco_simulation_look(run->simulation).body_has_ended : run->task_has_ended;
}

static bool is_done(void *context) {
    cct_run *run = context;
    return run->spent >= run->allowed || (run->phase == CCT_PLAYING && (run->is_stalled || has_body_ended(run)));
}

/* Returns false at a standstill. */
static bool drive(cct_run *run, uint64_t steps) {
    run->allowed = run->spent + steps * CCT_STEP_COST;
    return cco_simulation_drive(run->simulation, is_done, run->phase != CCT_PLAYING);
}

cct_halt cct_run_play(cct_run *run) {
    if (!drive(run, CCT_MOST_STEPS)) return CCT_HALT_DEADLOCK;
    if (!has_body_ended(run)) return run->is_stalled ? CCT_HALT_STALLED : CCT_HALT_OUT_OF_STEPS;
    run->phase = CCT_DRAINING;
    drive(run, MOST_STEPS_TO_WIND_UP);
    return CCT_HALT_DONE;
}

static void cancel_coroutines(void *run) { cco_simulation_cancel(((cct_run *)run)->simulation, false); }

static void break_shields(void *run) { cco_simulation_cancel(((cct_run *)run)->simulation, true); }

/* Cancels what is left, and lets it clean up. Shields give way only to those that are still there afterwards. */
static void wind_up(cct_run *run) {
    run->phase = CCT_WINDING_UP;
    for (int stage = 0; stage < MOST_STAGES; stage++) {
        if (cco_simulation_look(run->simulation).has_work) {
            cct_submit_chore(run, stage == 0 ? cancel_coroutines : break_shields, run);
        }
        cct_survivors_select(run);
        bool is_busy = drive(run, MOST_STEPS_TO_WIND_UP);
        if (!is_busy && !cco_simulation_look(run->simulation).has_work) return;
    }
}

/* Dropping a Task's last reference may run its result's deinit. */
static void forget_tasks(void *context) {
    cct_run *run = context;
    for (size_t i = 0; i < run->journal.strand_count; i++) {
        cct_strand *strand = run->journal.strands[i];
        if (strand->kind == CCT_STRAND_TASK && strand->object) cct_forget(strand);
        swift_release(strand->thread_object);
    }
}

void cct_run_end(cct_run *run, cco_action last) {
    cct_run_close_record(run);
    cct_submit_chore(run, cct_timer_sources_stop, run);
    wind_up(run);
    cct_submit_chore(run, last, run->context);
    drive(run, MOST_STEPS_TO_WIND_UP);
    run->phase = CCT_CLOSING;
    drive(run, MOST_STEPS_TO_WIND_UP); /* an actor that others share must not be left waiting for its job */
    pthread_mutex_lock(&lock);
    cct_run **link = &live_runs;
    while (*link != run) link = &(*link)->next;
    *link = run->next;
    cct_survivors_mark(run);
    pthread_mutex_unlock(&lock);
    cct_submit_chore(run, forget_tasks, run);
    drive(run, MOST_STEPS_TO_WIND_UP);

    cct_run_of_thread = NULL;
    cct_waits_clear(run);
    cct_locks_clear(run);
    cct_queues_clear(run);
    cct_timer_sources_clear(run);
    while (!TAILQ_EMPTY(&run->alarms)) cct_alarm_cancel(TAILQ_FIRST(&run->alarms));
    cct_run_set_hold(run, &run->is_held_for_tasks, false);
    cct_steps_clear(run);
    cco_simulation_end(run->simulation);
    set_asleep(run, true);
    cct_journal_clear(&run->journal);
    for (size_t i = 0; i < run->escape_count; i++) free(run->escapes[i].subject);
    free(run->choices.deviations);
    free(run->clock.moments);
    free(run);
}

int64_t cct_run_time(cct_run *run) { return run->clock.now; }

uint32_t cct_run_choose(cct_run *run, uint32_t count) {
    return cct_choices_make(&run->choices, count, cct_choices_roll(&run->choices, count));
}

bool cct_run_happens(cct_run *run, uint32_t one_in) {
    return cct_choices_make(&run->choices, 2, cct_choices_roll(&run->choices, one_in) == 0);
}

void cct_run_tell(cct_run *run, const char *line) { cct_journal_add_line(&run->journal, line); }

void cct_run_close_record(cct_run *run) {
    if (cct_current_thread && !run->journal.is_closed) {
        cct_credit_step(cct_current_thread);
        cct_journal_conclude_step(&run->journal);
    }
    run->choices.is_closed = run->journal.is_closed = true;
}

cct_record cct_run_record(cct_run *run) {
    cct_choices *choices = &run->choices;
    return (cct_record){choices->deviations, choices->deviation_count, choices->count,           choices->fingerprint,
                        run->turn,           run->journal.step_count,  run->journal.strand_count};
}

const cct_step *cct_run_step(cct_run *run, size_t number) { return &run->journal.steps[number % CCT_KEPT_STEPS]; }

char *cct_run_describe(cct_run *run) { return cco_simulation_describe(run->simulation); }

void cct_run_set_hold(cct_run *run, bool *is_held, bool should_be) {
    if (*is_held == should_be) return;
    *is_held = should_be;
    (should_be ? cco_simulation_hold_for_host : cco_simulation_let_go)(run->simulation);
}

void cct_run_note_escape(cct_run *run, cct_escape_kind kind, const char *subject, const cco_place *place) {
    for (size_t i = 0; i < run->escape_count; i++) {
        if (run->escapes[i].kind == kind) return;
    }
    cct_escape *escape = &run->escapes[run->escape_count++];
    *escape = (cct_escape){.kind = kind, subject ? strdup(subject) : NULL};
    if (place) {
        escape->place = *place;
    } else {
        cct_backtrace(&escape->place);
    }
}

const cct_escape *cct_run_escape(cct_run *run, size_t index) {
    static const cco_place nowhere;
    cco_simulation_state state = cco_simulation_look(run->simulation);
    if (state.was_woken_from_outside) cct_run_note_escape(run, CCT_ESCAPE_WAKE, NULL, &nowhere);
    if (state.has_used_descriptors) cct_run_note_escape(run, CCT_ESCAPE_DESCRIPTOR, NULL, &nowhere);
    if (run->is_held_for_tasks) cct_run_note_escape(run, CCT_ESCAPE_EXECUTOR, NULL, &nowhere);
    return index < run->escape_count ? &run->escapes[index] : NULL;
}
