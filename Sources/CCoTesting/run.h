/* One run of an exploration. The engine drives it, and asks steps.c for each step. */
#pragma once

#include "callers.h"
#include "journal.h"
#include "memory.h"
#include "strategy.h"
#include "task_layout.h"
#include "virtual_clock.h"

#include <stdatomic.h>
#include <sys/queue.h>

struct cct_search {
    cco_patience patience;
    cct_job *driver; /* the Task that drives its runs */
    bool shares_locals;
    bool has_stalled; /* some step has computed for long; see watchdog.c */
    bool is_over;
    cct_job **spared; /* retained; see survivors.c */
    size_t spared_count;
};

typedef enum {
    CCT_PLAYING,
    CCT_DRAINING,   /* the body has ended, and the clock stands still */
    CCT_WINDING_UP, /* the run has been judged, and what is left is cancelled */
    CCT_CLOSING     /* no Task is resumed any more, and no block is begun */
} cct_phase;

typedef struct cct_thread cct_thread;
typedef struct cct_alarm cct_alarm;

enum { CCT_ESCAPE_KINDS = CCT_ESCAPE_DESCRIBED + 1 };

struct cct_run {
    cct_search *search;
    cco_simulation *simulation;
    uint32_t serial;
    cct_phase phase;
    cco_body body; /* NULL if that is a Task */
    cct_reporter report;
    void *context;
    bool task_has_ended;
    int64_t uptime_at_start;   /* real, by CLOCK_MONOTONIC */
    int64_t boottime_at_start; /* by CLOCK_BOOTTIME */
    cct_choices choices;
    cct_strategy strategy;
    cct_clock clock;
    cct_journal journal;
    cct_escape escapes[CCT_ESCAPE_KINDS];
    size_t escape_count;
    cct_run *next; /* among those that other threads may post to */

    /* steps.c */
    cct_candidate *ready; /* oldest first */
    size_t ready_count, room;
    cct_candidate *candidates; /* scratch */
    size_t candidate_room;
    uint64_t turn, timers_due_since;
    uint64_t spent, allowed; /* in interruptions, of which CCT_STEP_COST make a step */
    cct_thread **threads;
    size_t thread_count;
    cct_thread *idle_threads;
    cct_thread *main_thread; /* while one is running a job of the main actor's, or is interrupted in it */
    cct_thread *initializer; /* see cct_let_newborn_settle */
    uint64_t settles_until;
    uint64_t last_stretch;
    bool is_stalled;

    TAILQ_HEAD(, cct_alarm) alarms, rung_alarms; /* alarms.c */
    LIST_HEAD(, cct_held_lock) held_locks;       /* locks.c */
    LIST_HEAD(, cct_queue) queues;               /* queues.c */
    LIST_HEAD(, cct_timer_source) timer_sources; /* timer_sources.c */
    size_t tasks_away;                           /* hops.c */
    bool is_held_for_tasks, is_held_for_sources;
};

/* Correct code takes many more locks than turns, so an interruption counts for less against the limit of steps. */
enum { CCT_STEP_COST = 5 };

/* The calling thread's, even while that runs a nested co_run or another's Task. */
extern _Thread_local cct_run *cct_run_of_thread;

/* The run whose loop the calling thread is driving, or NULL. */
cct_run *cct_run_driven(void);

/* From any thread. Unless this returns NULL, the run cannot end before cct_run_unlock. */
cct_run *cct_run_lock(uint32_t serial);
void cct_run_unlock(void);

/* At the calling code's place, unless that is given. */
void cct_run_note_escape(cct_run *run, cct_escape_kind kind, const char *subject, const cco_place *place);
/* Takes or gives back one hold on the clock, so that `*is_held` becomes `should_be`. */
void cct_run_set_hold(cct_run *run, bool *is_held, bool should_be);
