/* CoTesting's half in C: an exploration's strategy, and what brings Tasks, locks, queues and clocks inside it. */
#pragma once

#include "cco_host.h"

CCO_HOST_BEGIN

/* Whatever is left to chance in a run is a choice among a few values, of which 0 is the ordinary one. A deviation says
 * that the run's choice number `index` had another. The deviations alone fix the run. */
typedef struct {
    uint32_t index;
    uint32_t value;
} cct_deviation;

typedef struct {
    bool is_scripted;
    const cct_deviation *CCO_NULLABLE script; /* by rising index; it must outlive the run */
    size_t script_length;
    uint64_t seed;    /* decides a run that has no script; and either way, what a trap says will replay it */
    uint32_t horizon; /* about how many choices that run will make */
} cct_plan;

typedef enum { CCT_STRAND_COROUTINE, CCT_STRAND_TASK, CCT_STRAND_BLOCK, CCT_STRAND_JOB } cct_strand_kind;

typedef struct cct_strand cct_strand;

/* A stretch in which one strand ran, something that it did on the way, or the firing of one timer. */
typedef struct {
    cct_strand *CCO_NULLABLE strand; /* NULL for a timer */
    bool is_forced;                  /* another would ordinarily have run */
    int64_t time;                    /* virtual */
    int64_t due;                     /* a timer's */
    const char *CCO_NULLABLE deed;   /* such as "cancels"; it lasts as long as the run */
    cct_strand *CCO_NULLABLE other;  /* to whom that was done, or who holds the lock that is waited for */
    cco_stop stop;                   /* of a deed, only the place; and none for a line that the host wrote */
} cct_step;

/* A strand is one line of work: a coroutine, a Swift Task, a block on a DispatchQueue, or a job that is none of those.
 * It lasts as long as its run. */
struct cct_strand {
    cct_strand_kind kind;
    uint32_t number;
    char *CCO_NULLABLE name; /* freed with it; a block has its queue's */
    cco_site site;           /* a coroutine's */
    cco_place origin;        /* a Task's or a block's */
    cct_step last_step;
    int64_t priority;                       /* 0 until it is first ready */
    void *CCO_NULLABLE object;              /* its coroutine, or its Task if that has no parent */
    cct_strand *root;                       /* itself, unless it is a child Task */
    struct cct_queued *CCO_NULLABLE queued; /* the innermost work on a DispatchQueue that it is running */
    void *CCO_NULLABLE thread_object;       /* see xctest.c */
    uintptr_t last_hop[3];                  /* see hops_again in hops.c */
    bool is_away;                           /* a Task that has asked for an actor, and has not been seen there */
    bool is_blocked;                        /* in a wait that would hold a thread */
    bool is_lasting, is_mortal, is_busy;    /* a root's; see survivors.c */
};

/* The runs of one call of co_explore. Begin it in a Task, whose task-local values are given to detached Tasks and to
 * blocks if `shares_locals`. */
typedef struct cct_search cct_search;

cct_search *cct_search_begin(bool shares_locals);
/* For the runs that repeat a failure: a deadlock is declared at once, unless some earlier one turned out to be none. */
void cct_search_expect_no_surprises(cct_search *search);
/* After the last run. If it returns true, one more, with no body, must cancel the Tasks that the others left waiting.
 */
bool cct_search_conclude(cct_search *search);
void cct_search_end(cct_search *search);

/* The body under one schedule. It belongs to the thread that begins it, and a process has one at work at a time. */
typedef struct cct_run cct_run;

/* Called on another thread while the run's own is stopped for good, to write its story to stderr. */
typedef void (*cct_reporter)(void *context, const char *why);

/* With no `body`, the caller starts a Task and calls cct_run_end_body from it. cco_exploration_host returns `host`. */
cct_run *cct_run_begin(cct_search *search, const cct_plan *plan, cco_body CCO_NULLABLE body, cct_reporter report,
                       void *context, void *host);
void cct_run_end_body(cct_run *run);

typedef enum { CCT_HALT_DONE, CCT_HALT_DEADLOCK, CCT_HALT_OUT_OF_STEPS, CCT_HALT_STALLED } cct_halt;
enum { CCT_MOST_STEPS = 1000000, CCT_LONGEST_STEP_SECONDS = 10 };

/* Until the body has ended, and what it left behind has nothing more to do at that time. */
cct_halt cct_run_play(cct_run *run);
/* Winds up what is left, calls `last` as one more step, and frees the run. */
void cct_run_end(cct_run *run, cco_action last);

int64_t cct_run_time(cct_run *run);
/* Choices of the host's own: a number below `count`, which is ordinarily 0; and one that is ordinarily false. */
uint32_t cct_run_choose(cct_run *run, uint32_t count);
bool cct_run_happens(cct_run *run, uint32_t one_in);
/* Adds a line to the story. */
void cct_run_tell(cct_run *run, const char *line);

/* What is known of a run when its record closes. */
typedef struct {
    const cct_deviation *CCO_NULLABLE deviations;
    size_t deviation_count;
    uint32_t choice_count;
    uint64_t fingerprint; /* equal for runs that made the same choices among the same numbers of values */
    uint64_t steps_taken;
    size_t step_count; /* in the story; only the last CCT_KEPT_STEPS can be read */
    size_t strand_count;
} cct_record;

enum { CCT_KEPT_STEPS = 128 };

/* Ends the story with the step that is under way. From then on every choice is the ordinary one. */
void cct_run_close_record(cct_run *run);
cct_record cct_run_record(cct_run *run);
const cct_step *cct_run_step(cct_run *run, size_t number);
/* NULL unless that strand is a Task that has not ended, or is blocked. */
const cct_step *CCO_NULLABLE cct_run_last_step_if_stuck(cct_run *run, size_t strand);
/* Which coroutine waits on what. Free the result. */
char *cct_run_describe(cct_run *run);

typedef enum {
    CCT_ESCAPE_SOURCE,
    CCT_ESCAPE_THREAD,
    CCT_ESCAPE_FILE,
    CCT_ESCAPE_EXECUTOR,
    CCT_ESCAPE_WAKE,
    CCT_ESCAPE_DESCRIPTOR,
    CCT_ESCAPE_LONG_STEP,
    CCT_ESCAPE_DESCRIBED
} cct_escape_kind;

/* The first time that a run left the simulation in one way. */
typedef struct {
    cct_escape_kind kind;
    char *CCO_NULLABLE subject; /* a file's path, or the description */
    cco_place place;
} cct_escape;

/* NULL past the last. */
const cct_escape *CCO_NULLABLE cct_run_escape(cct_run *run, size_t index);

/* Whether the calling code is inside an exploration. */
bool cct_is_inside(void);
/* In place of cco_run_at, for a caller that is no coroutine. */
cco_status cct_run_nested(cco_site site, cco_body body, void *context);

/* A serial executor as Swift's runtime passes it. With no identity it stands for the shared threads. */
typedef struct {
    void *CCO_NULLABLE identity;
    uintptr_t implementation;
} cct_executor;

typedef enum { CCT_SHARED_THREADS, CCT_MAIN_ACTOR, CCT_GATE } cct_destination;

/* Call once, before there is a second thread. `exchange_class` is that of the actor on which co_await's Task waits
 * between calls, which is no way out of a run. */
void cct_set_executors(cct_executor main, cct_executor gate, const void *exchange_class);
/* Call in a Task. Whether Tasks are laid out as task_layout.h says. */
bool cct_task_layout_is_known(void);
/* Returns false, having done nothing, if the job is no exploration's. */
bool cct_enqueue(void *job, cct_destination destination);
/* Only from inside one. */
void cct_enqueue_after(void *job, int64_t nanoseconds);

/* From now on XCTest's failures inside a run go to that run. It does nothing in a program without XCTest. */
void cct_catch_xctest_failures(void);

/* Make one end of a Unix socket pair pass for a TCP socket that is connected, and for one that has been reset. */
void cct_disguise_socket(int socket);
void cct_reset_socket(int socket);

CCO_HOST_END
