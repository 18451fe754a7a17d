/* Steps, and the threads that take them.
 *
 * A thread here is a stack that stands in for a real thread. It runs one job, or one coroutine until that gives way.
 * On the way it can be interrupted, so that others run, or be blocked until it is woken. */
#pragma once

#include "run.h"

struct cct_thread {
    cct_run *run;
    cco_step_stack *stack;
    cct_thread *next_idle;

    /* The rest is of the work in hand. */
    cct_candidate work;
    uint64_t stretch;   /* no other work of the run's has the same */
    cct_strand *strand; /* whose code it is running: an actor's job runs several. NULL for a timer */
    cct_job *watched;   /* the Task of that strand, if this is to say where it stops; see tasks.c */
    cct_step *deed;     /* the one under way, if it has yet to learn whom it wakes */

    int64_t stalled_since; /* in CPU time; see watchdog.c */
    unsigned initializers; /* of lazy globals, that it is inside */
    unsigned immediates;   /* Tasks that were started immediately, and so run as part of their creator's step */
    unsigned shelters;
    bool is_suspended;
    bool was_refused_mutex; /* by an instrumented lock, whose unlock will be seen too */
    bool holds_clock;       /* it waits for a real thread */
    bool serves_queue;      /* an actor's or a DispatchQueue's, in which there may be anyone's Task */
    bool knows_its_thread;  /* it may rely on being alone there, so it is not interrupted */
};

/* The one that the calling code is on, if any. */
extern __attribute__((tls_model("initial-exec"))) _Thread_local cct_thread *cct_current_thread;

/* The same, but NULL in a nested co_run and in a Task that is only visiting. */
cct_thread *cct_thread_inside(void);
/* Whether what the calling code starts is to outlive the run; see survivors.c. */
bool cct_starts_lasting_work(void);

/* The strategy's `step`. */
bool cct_take_step(void *context);
/* Frees the threads. The stack of one that is still suspended stays, since others may point into it. */
void cct_steps_clear(cct_run *run);

cct_strand *cct_add_strand(cct_run *run, cct_strand_kind kind);
/* Makes a job ready, as a step of `strand`. `object` is one of Swift's jobs if `is_swifts`. */
void cct_submit(cct_run *run, cct_strand *strand, bool is_for_main, bool is_swifts, cco_job_body body, void *object);
/* The same for the run's own housekeeping, which may run a user's code and so needs a thread. */
void cct_submit_chore(cct_run *run, cco_action action, void *context);
/* From any thread, while it keeps the run from ending. */
void cct_post(cct_run *run, bool is_swifts, cco_job_body body, void *object);
/* Concludes the step under way, and begins one of `strand` on the same thread. */
void cct_pass_step_to(cct_thread *thread, cct_strand *strand);

/* Between these two nobody else runs, unless the calling code waits. They nest. */
void cct_shelter_enter(void);
void cct_shelter_leave(void);
/* All of a run's threads are one to the C library. Code that keeps something under its thread's name, as a recursive
 * lock does that is made by hand, would take another's for its own. So it is sheltered until it next leaves. */
void cct_note_interest_in_thread(const void *caller);

/* A place where a real thread could lose its CPU. It does nothing outside an exploration. */
void cct_offer_switch(void);
/* The same, for code that asks that the others run. */
void cct_offer_pause(void);
/* The same, in an async function that has left its caller's frame: `resume` is where that will go on. */
void cct_offer_switch_before(cct_resume resume, const cct_context *context);
/* Lets others run until cct_make_ready. The current step says why. */
void cct_suspend(cct_thread *thread);
void cct_make_ready(cct_thread *thread);
/* After a lazy global's initializer: lets what that has started run until it waits, with no choice made. The rest of
 * the run then goes as it would have if an earlier run had made the global. */
void cct_let_newborn_settle(cct_thread *thread);

/* Adds to the story that the calling code does that here. NULL outside an exploration, or once the story has ended. */
cct_step *cct_tell_deed(const char *deed, cct_strand *other);
