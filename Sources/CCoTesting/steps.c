/* strategy.c says who takes each step, virtual_clock.c moves the time, choices.c makes both repeatable, and journal.c
 * keeps the story. */
#include "steps.h"
#include "alarms.h"
#include "tasks.h"
#include "watchdog.h"

#include <errno.h>

/* A thread that has nobody to give way to still does so now and then, for the limit of steps and for the clock. */
enum { LONGEST_SOLO = 256 };
/* Turns that a lazy global's Tasks are given to settle. One that polls never does. */
enum { LONGEST_SETTLING = 200 };

_Thread_local cct_thread *cct_current_thread;

cct_thread *cct_thread_inside(void) {
    cct_thread *thread = cct_current_thread;
    return thread && cct_run_driven() && !cct_is_visitor(thread) ? thread : NULL;
}

bool cct_is_inside(void) { return cct_current_thread ? cct_thread_inside() != NULL : cct_run_driven() != NULL; }

bool cct_starts_lasting_work(void) {
    cct_thread *thread = cct_current_thread;
    return thread && (thread->initializers > 0 || (thread->strand && thread->strand->root->is_lasting));
}

cct_strand *cct_add_strand(cct_run *run, cct_strand_kind kind) {
    cct_strand *strand = cct_journal_add_strand(&run->journal, kind);
    strand->is_lasting = cct_starts_lasting_work();
    return strand;
}

static void add_ready(cct_run *run, cct_strand *strand, cct_move move, void *subject, bool waits_for_main) {
    if (run->ready_count == run->room) {
        run->room = 2 * run->room + 16;
        run->ready = cct_checked(reallocarray(run->ready, run->room, sizeof *run->ready));
    }
    run->ready[run->ready_count++] = (cct_candidate){strand, subject, run->turn, 0, move, waits_for_main};
}

/* Takes over what has been woken or launched since the last time. */
static void gather(cct_run *run) {
    for (cco_ready fresh; (fresh = cco_simulation_take_ready(run->simulation)).runnable;) {
        cct_strand *strand = fresh.coroutine ? cct_journal_strand_of(&run->journal, &fresh)
                                             : cct_journal_add_strand(&run->journal, CCT_STRAND_JOB);
        add_ready(run, strand, CCT_STARTS, fresh.runnable, fresh.body == cct_run_main_job);
    }
}

void cct_post(cct_run *run, bool is_swifts, cco_job_body body, void *object) {
    cco_scheduler *scheduler = cco_simulation_scheduler(run->simulation);
    if (is_swifts) {
        cco_swift_job_submit(scheduler, CCO_PRIORITY_DEFAULT, body, object, NULL);
    } else {
        cco_job_submit(scheduler, body, object, NULL);
    }
}

void cct_submit(cct_run *run, cct_strand *strand, bool is_for_main, bool is_swifts, cco_job_body body, void *object) {
    gather(run);
    cct_post(run, is_swifts, body, object);
    /* From a nested co_run it went through the inbox, and will come as a job of nobody's. */
    struct cco_runnable *job = cco_simulation_take_ready(run->simulation).runnable;
    if (job) add_ready(run, strand, CCT_STARTS, job, is_for_main);
}

static void do_chore(void *context, void *action) { ((cco_action)action)(context); }

void cct_submit_chore(cct_run *run, cco_action action, void *context) {
    cco_job_submit(cco_simulation_scheduler(run->simulation), do_chore, context, (void *)action);
}

void cct_make_ready(cct_thread *thread) {
    gather(thread->run);
    add_ready(thread->run, thread->strand, CCT_CONTINUES, thread, false);
}

/* Narrows the candidates to one. */
static size_t keep_newborn(cct_run *run, size_t count) {
    for (size_t i = 0; i < count && run->turn < run->settles_until; i++) {
        if (!run->candidates[i].strand || !run->candidates[i].strand->root->is_lasting) continue;
        run->candidates[0] = run->candidates[i];
        return 1;
    }
    cct_make_ready(run->initializer);
    run->initializer = NULL;
    run->candidates[0] = run->ready[run->ready_count - 1];
    return 1;
}

static size_t list_candidates(cct_run *run, cco_pending_timer due[CCO_NEAREST_TIMERS]) {
    if (run->candidate_room <= run->ready_count + CCO_NEAREST_TIMERS) {
        run->candidate_room = 2 * (run->ready_count + CCO_NEAREST_TIMERS);
        run->candidates = cct_checked(reallocarray(run->candidates, run->candidate_room, sizeof *run->candidates));
    }
    size_t count = cct_clock_due(&run->clock, due);
    if (count == 0) run->timers_due_since = run->turn;
    for (size_t i = 0; i < count; i++) {
        run->candidates[i] =
            (cct_candidate){NULL, &due[i], run->timers_due_since, (uint32_t)due[i].sequence, CCT_FIRES, false};
    }
    bool main_is_taken = run->main_thread != NULL;
    for (size_t i = 0; i < run->ready_count; i++) {
        if (!(run->ready[i].waits_for_main && main_is_taken)) run->candidates[count++] = run->ready[i];
        main_is_taken |= run->ready[i].waits_for_main;
    }
    return run->initializer ? keep_newborn(run, count) : count;
}

static void remove_ready(cct_run *run, void *subject) {
    size_t index = 0;
    while (run->ready[index].subject != subject) index++;
    memmove(&run->ready[index], &run->ready[index + 1], (--run->ready_count - index) * sizeof *run->ready);
}

static void do_work(void *context) {
    cct_thread *thread = context;
    cct_run *run = thread->run;
    if (thread->work.move == CCT_FIRES) {
        cco_simulation_fire(run->simulation, ((cco_pending_timer *)thread->work.subject)->timer);
        return cct_alarms_act(run);
    }
    cco_stop *stop = &run->journal.current.stop;
    cco_simulation_run(run->simulation, thread->work.subject, stop);
    if (thread->work.strand->kind == CCT_STRAND_COROUTINE && stop->end == CCO_STEP_ENDED) {
        cct_journal_forget_coroutine(&run->journal, thread->work.strand);
    }
}

static cct_thread *thread_for(cct_run *run, cct_candidate work) {
    cct_thread *thread = run->idle_threads;
    if (thread) {
        run->idle_threads = thread->next_idle;
    } else {
        thread = CCT_NEW(cct_thread, .stack = cco_step_stack_create());
        CCT_APPEND(run->threads, run->thread_count, thread);
    }
    *thread = (cct_thread){run, thread->stack, .work = work, .stretch = ++run->last_stretch, .strand = work.strand};
    if (work.waits_for_main) run->main_thread = thread;
    return thread;
}

static void perform(cct_run *run, cct_candidate next) {
    cct_thread *thread = next.move == CCT_CONTINUES ? next.subject : thread_for(run, next);
    cct_current_thread = thread;
    cct_watchdog_count();
    if (next.move == CCT_CONTINUES) {
        run->journal.current.stop.end = thread->watched ? CCO_STEP_WAITS : CCO_STEP_ENDED;
        cco_step_stack_continue(thread->stack);
    } else {
        cco_step_stack_call(thread->stack, do_work, thread);
    }
    cct_watchdog_count();
    cct_current_thread = NULL;
    run->spent += thread->is_suspended ? 1 : CCT_STEP_COST;
    if (thread->is_suspended) return;
    if (run->main_thread == thread) run->main_thread = NULL;
    thread->next_idle = run->idle_threads;
    run->idle_threads = thread;
}

/* Polling moves the clock, but not while the poller is only being run ahead of someone who has real work. */
static uint32_t effort_of(cct_run *run, const cct_step *step) {
    if (step->stop.end != CCO_STEP_PAUSED) return CCT_STEP_EFFORT;
    for (size_t i = 0; i < run->ready_count; i++) {
        cct_strand *strand = run->ready[i].strand;
        if (!strand->last_step.strand || strand->last_step.stop.end == CCO_STEP_WAITS) return 0;
    }
    return CCT_PAUSE_EFFORT;
}

bool cct_take_step(void *context) {
    cct_run *run = context;
    cco_pending_timer due[CCO_NEAREST_TIMERS];
    gather(run);
    size_t count = list_candidates(run, due);
    if (count == 0) {
        cct_review_absences(run);
        return false;
    }
    bool is_forced;
    cct_candidate next = run->candidates[cct_strategy_pick(&run->strategy, &run->choices, run->candidates, count,
                                                           run->turn++, &is_forced)];
    cct_step *step = &run->journal.current;
    cct_journal_begin_step(&run->journal, next.strand, run->clock.now);
    step->is_forced = is_forced;
    if (next.move == CCT_FIRES) {
        step->due = ((cco_pending_timer *)next.subject)->due;
        run->timers_due_since = run->turn;
    } else {
        remove_ready(run, next.subject);
    }
    perform(run, next);
    cct_journal_conclude_step(&run->journal);
    cct_clock_charge(&run->clock, effort_of(run, step));
    return true;
}

void cct_steps_clear(cct_run *run) {
    for (size_t i = 0; i < run->thread_count; i++) {
        if (!run->threads[i]->is_suspended) cco_step_stack_destroy(run->threads[i]->stack);
        free(run->threads[i]);
    }
    free(run->threads);
    free(run->ready);
    free(run->candidates);
}

void cct_pass_step_to(cct_thread *thread, cct_strand *strand) {
    cct_journal *journal = &thread->run->journal;
    if (!thread->strand || thread->strand->kind != CCT_STRAND_JOB) {
        cct_journal_conclude_step(journal);
        cct_journal_begin_step(journal, strand, thread->run->clock.now);
    }
    thread->run->strategy.previous = journal->current.strand = thread->strand = strand;
}

void cct_suspend(cct_thread *thread) {
    int earlier_errno = errno;
    uintptr_t caller_of_dispatch = cct_caller_of_dispatch;
    cct_before_interruption(thread);
    thread->deed = NULL;
    thread->is_suspended = true;
    cco_step_stack_interrupt(thread->stack, thread->work.move == CCT_STARTS ? thread->work.subject : NULL);
    thread->is_suspended = false;
    cct_caller_of_dispatch = caller_of_dispatch;
    errno = earlier_errno;
}

void cct_let_newborn_settle(cct_thread *thread) {
    cct_run *run = thread->run;
    if (run->initializer || !thread->strand) return;
    run->initializer = thread;
    run->settles_until = run->turn + LONGEST_SETTLING;
    run->journal.current.stop.end = CCO_STEP_COULD_GO_ON;
    cct_suspend(thread);
}

/* Some coroutines count on taking turns on one thread, and so do those of the in-memory network. */
static bool is_confined(const cct_thread *thread) {
    const cct_strand *strand = thread->work.strand;
    return strand && strand->kind == CCT_STRAND_COROUTINE &&
           (cco_step_is_confined(thread->work.subject) ||
            strncmp(strand->site.file, "CoTesting/", strlen("CoTesting/")) == 0);
}

void cct_shelter_enter(void) {
    if (cct_current_thread) cct_current_thread->shelters++;
}

void cct_shelter_leave(void) {
    if (cct_current_thread) cct_current_thread->shelters--;
}

void cct_note_interest_in_thread(const void *caller) {
    if (cct_current_thread && cct_origin_of(caller) == CCT_IN_PROGRAM) cct_current_thread->knows_its_thread = true;
}

/* The thread that must now give way, or NULL. */
static cct_thread *interruptible(cco_step_end end) {
    cct_thread *thread = cct_thread_inside();
    if (!thread || cco_step_is_in_engine()) return NULL;
    cct_run *run = thread->run;
    bool is_spared =
        thread->initializers > 0 || thread->shelters > 0 || thread->knows_its_thread || is_confined(thread);
    if (is_spared && end != CCO_STEP_PAUSED) return NULL;
    cct_credit_step(thread);
    bool is_alone = run->ready_count == 0 && !run->initializer && cco_simulation_is_quiet(run->simulation);
    if (is_alone && end != CCO_STEP_PAUSED && run->clock.effort % LONGEST_SOLO != LONGEST_SOLO - 1) {
        run->clock.effort++;
        run->spent++;
        return NULL;
    }
    run->journal.current.stop.end = end;
    return thread;
}

static void give_way(cct_thread *thread) {
    cct_make_ready(thread);
    cct_suspend(thread);
}

static void offer(cco_step_end end) {
    cct_thread *thread = interruptible(end);
    if (!thread) return;
    cct_backtrace(&thread->run->journal.current.stop.place);
    give_way(thread);
}

void cct_offer_switch(void) { offer(CCO_STEP_COULD_GO_ON); }

void cct_offer_pause(void) { offer(CCO_STEP_PAUSED); }

void cct_offer_switch_before(cct_resume resume, const cct_context *context) {
    cct_thread *thread = interruptible(CCO_STEP_COULD_GO_ON);
    if (!thread) return;
    cct_async_backtrace(resume, context, &thread->run->journal.current.stop.place);
    give_way(thread);
}

cct_step *cct_tell_deed(const char *deed, cct_strand *other) {
    cct_thread *thread = cct_thread_inside();
    if (!thread || thread->initializers > 0) return NULL;
    cct_credit_step(thread);
    cct_step *entry = cct_journal_add_deed(&thread->run->journal, deed);
    if (!entry) return NULL;
    entry->other = other;
    cct_backtrace(&entry->stop.place);
    return entry;
}
