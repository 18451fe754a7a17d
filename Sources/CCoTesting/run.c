#include "run.h"
#include "clocks.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

_Thread_local cct_run *cct_run_of_thread;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the next two */
static cct_run *live_runs;
static uint32_t last_serial;

/* So that no run's times are rounded differently from another's. */
static int64_t next_whole_second(clockid_t clock) { return (cct_real_time(clock) / CCO_SECOND + 1) * CCO_SECOND; }

cct_run *cct_run_begin(cco_exploration *exploration, bool shares_locals) {
    cct_run *run = malloc(sizeof *run);
    if (!run) abort();
    *run = (cct_run){.exploration = exploration,
                     .uptime_at_start = next_whole_second(CLOCK_MONOTONIC),
                     .boottime_at_start = next_whole_second(CLOCK_BOOTTIME),
                     .shares_locals = shares_locals,
                     .driver = swift_task_getCurrent()};
    pthread_mutex_lock(&lock);
    run->serial = ++last_serial;
    run->next = live_runs;
    live_runs = run;
    pthread_mutex_unlock(&lock);
    return cct_run_of_thread = run;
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

bool cct_is_visitor(cct_run *run) {
    if (!run->is_serving_actor) return false;
    cct_job *task = swift_task_getCurrent();
    return task && task != run->driver && cct_owner_of(task) != run->serial;
}

bool cct_is_inside(void) {
    cct_run *run = cct_run_driven();
    return run && !cct_is_visitor(run);
}

/* A child is cancelled through its parent, and that of an `async let` lives in its parent's frame. So only a Task with
 * no parent is retained. */
cco_strand *cct_run_adopt(cct_run *run, cct_job *task) {
    if (cct_owner_of(task) == run->serial) return cco_exploration_strand(run->exploration, (uint32_t)task->owner);
    cco_strand *strand = cco_exploration_add_strand(run->exploration, CCO_STRAND_TASK);
    task->owner = (uint64_t)run->serial << 32 | strand->number;
    strand->origin = cct_backtrace();
    if (!(task->flags & CCT_IS_CHILD)) strand->object = swift_retain(task);
    return strand;
}

void cct_run_forget(cco_strand *strand) {
    cct_job *task = strand->object;
    strand->object = NULL;
    swift_release(task);
}

bool cct_task_has_ended(const cco_strand *strand) {
    return strand->object ? cct_task_is_finished(strand->object) : strand->last_step.place.count == 0;
}

/* The action may add strands. */
static void for_each_parentless_task(cct_run *run, void (*action)(cco_strand *strand)) {
    for (size_t number = 0; number < cco_exploration_strand_count(run->exploration); number++) {
        cco_strand *strand = cco_exploration_strand(run->exploration, number);
        if (strand->kind == CCO_STRAND_TASK && strand->object) action(strand);
    }
}

static void cancel(cco_strand *strand) { swift_task_cancel(strand->object); }

void cct_run_cancel_tasks(cct_run *run) {
    run->cancels_tasks = true;
    for_each_parentless_task(run, cancel);
}

void cct_run_drop_tasks(cct_run *run) {
    pthread_mutex_lock(&lock);
    cct_run **link = &live_runs;
    while (*link != run) link = &(*link)->next;
    *link = run->next;
    pthread_mutex_unlock(&lock);
    run->drops_tasks = true;
    for_each_parentless_task(run, cct_run_forget);
}

void cct_run_end(cct_run *run) {
    cct_run_of_thread = NULL;
    for (size_t i = 0; i < run->escape_count; i++) free(run->escapes[i].subject);
    free(run);
}

void cct_run_note_escape(cct_run *run, cct_escape_kind kind, const char *subject, cco_place place) {
    for (size_t i = 0; i < run->escape_count; i++) {
        if (run->escapes[i].kind == kind) return;
    }
    run->escapes[run->escape_count++] = (cct_escape){kind, subject ? strdup(subject) : NULL, place};
}

const cct_escape *cct_run_escape(cct_run *run, size_t index) {
    if (cco_exploration_was_woken_from_outside(run->exploration)) {
        cct_run_note_escape(run, CCT_ESCAPE_WAKE, NULL, (cco_place){.count = 0});
    }
    return index < run->escape_count ? &run->escapes[index] : NULL;
}

bool cct_run_has_outside_work(cct_run *run) { return run->outside_work > 0; }

uint32_t cct_run_begin_outside_work(cct_run *run, const char *description) {
    cct_run_note_escape(run, CCT_ESCAPE_DESCRIBED, description, cct_backtrace());
    run->outside_work++;
    return run->serial;
}

void cct_run_end_outside_work(uint32_t serial) {
    cct_run *run = cct_run_lock(serial);
    if (!run) return;
    run->outside_work--;
    cct_run_unlock();
}
