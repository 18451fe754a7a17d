/* One run of an exploration: the simulator, driven a step at a time by CoTesting. See sim/exploration.c. */
#pragma once

#include "task.h"

CCO_HOST_BEGIN

typedef struct cco_exploration cco_exploration;

/* Whatever is left to chance in a run is a choice among a few values, of which 0 is the ordinary one. A deviation says
 * that the run's choice number `index` had another. The deviations alone fix the run. */
typedef struct {
    uint32_t index;
    uint32_t value;
} cco_deviation;

typedef struct {
    bool is_scripted;
    const cco_deviation *CCO_NULLABLE script; /* by rising index; it must outlive the run */
    size_t script_length;
    uint64_t seed;    /* decides a run that has no script */
    uint32_t horizon; /* about how many choices that run will make */
} cco_plan;

enum { CCO_STEP_FRAMES = 28 };

/* Code addresses, innermost first. */
typedef struct {
    uintptr_t addresses[CCO_STEP_FRAMES];
    size_t count;
} cco_place;

typedef enum {
    CCO_STEP_ENDED,
    CCO_STEP_WAITS,
    CCO_STEP_COULD_GO_ON, /* it stopped only so that another might come in between */
    CCO_STEP_PAUSED,      /* it asked that the others run */
    CCO_STEP_TIMER
} cco_step_end;

typedef enum { CCO_STRAND_COROUTINE, CCO_STRAND_TASK, CCO_STRAND_JOB } cco_strand_kind;

typedef struct cco_strand cco_strand;

/* A stretch in which one strand ran, or the firing of one timer. */
typedef struct {
    cco_strand *CCO_NULLABLE strand;
    cco_step_end end;
    bool is_forced;                    /* another would ordinarily have run */
    int64_t time;                      /* virtual */
    int64_t due;                       /* a timer's */
    const char *CCO_NULLABLE waits_on; /* a coroutine's */
    cco_place place;                   /* where it stopped */
} cco_step;

/* A strand is one line of work: a coroutine, a Swift Task, or a job that stands alone. It lasts as long as its run. */
struct cco_strand {
    cco_strand_kind kind;
    uint32_t number;
    char *CCO_NULLABLE name; /* freed with it */
    cco_site site;           /* a coroutine's */
    cco_place origin;        /* a task's */
    cco_step last_step;
    int64_t priority;          /* 0 until it is first ready */
    void *CCO_NULLABLE object; /* its coroutine; for a task, the host's to use */
    uintptr_t last_hop[2];     /* the frame from which a task last asked for an executor, and that frame's call site */
    bool is_away;              /* a task that is with an executor outside the simulation */
};

/* Makes the calling thread a simulation, with `body` ready as its first coroutine. With no body, the host starts the
 * work. Until cco_exploration_leave, cco_exploration_host returns `host`. */
cco_exploration *cco_exploration_begin(const cco_plan *plan, cco_site site, cco_body CCO_NULLABLE body, void *context,
                                       void *host);
void *CCO_NULLABLE cco_exploration_host(void);
/* Gives the thread back. Coroutines that have not ended never run again. */
void cco_exploration_leave(cco_exploration *self);
void cco_exploration_free(cco_exploration *self);

/* Runs one strand until it stops, or fires one timer that is due. False if there is neither. */
bool cco_exploration_step(cco_exploration *self);
/* Moves the clock until a timer is due. False if there is no timer. */
bool cco_exploration_advance(cco_exploration *self);
/* For a call that blocks the thread for that long. */
void cco_exploration_pass_time(cco_exploration *self, int64_t nanoseconds);
int64_t cco_exploration_time(cco_exploration *self);
/* Sleeps for up to that much real time. True if another thread or a descriptor has made something ready. */
bool cco_exploration_await_news(cco_exploration *self, int64_t nanoseconds);
bool cco_exploration_waits_for_descriptors(cco_exploration *self);
bool cco_exploration_has_used_descriptors(cco_exploration *self);
bool cco_exploration_was_woken_from_outside(cco_exploration *self);

bool cco_exploration_body_has_ended(cco_exploration *self);
/* Whether any coroutine or job has yet to end. */
bool cco_exploration_has_work(cco_exploration *self);
void cco_exploration_cancel_coroutines(cco_exploration *self, bool through_shields);
/* Which coroutine waits on what. Free the result. */
char *cco_exploration_describe(cco_exploration *self);

/* A choice of the host's own: a number below `count`. */
uint32_t cco_exploration_choose(cco_exploration *self, uint32_t count);
/* A choice that is ordinarily false. */
bool cco_exploration_happens(cco_exploration *self, uint32_t one_in);

/* Makes `task` the current Task in the eyes of Swift's runtime, and leaves the one that was in its place. False if the
 * engine does not know where the runtime keeps that. */
bool cco_exchange_current_task(void *CCO_NULLABLE *CCO_NONNULL task);

cco_strand *cco_exploration_add_strand(cco_exploration *self, cco_strand_kind kind);
size_t cco_exploration_strand_count(cco_exploration *self);
cco_strand *cco_exploration_strand(cco_exploration *self, size_t number);
/* Makes one of Swift's jobs ready as a step of `strand`. Jobs that keep their order run first in, first out among
 * themselves. */
void cco_exploration_submit(cco_exploration *self, cco_strand *strand, bool keeps_order, cco_job_body body, void *job,
                            void *context);
/* Whether a job that belongs to no Task is ready, such as the one that serves an actor's queue. */
bool cco_exploration_has_lone_job(cco_exploration *self);
/* The only call that other threads may make, and only until cco_exploration_leave. */
void cco_exploration_post(cco_exploration *self, cco_job_body body, void *job, void *context);
/* Calls `action` from the step in which a timer fires, that much later. */
void cco_exploration_after(cco_exploration *self, int64_t delay, cco_action action, void *context);

/* The step under way. A job says in it how and where it stopped. */
cco_step *cco_exploration_current_step(cco_exploration *self);
/* For a job that runs several strands: concludes the step under way, and begins one of `strand`. */
void cco_exploration_pass_step_to(cco_exploration *self, cco_strand *strand);

/* What is known of a run when its record closes. */
typedef struct {
    const cco_deviation *CCO_NULLABLE deviations;
    size_t deviation_count;
    uint32_t choice_count;
    uint64_t fingerprint; /* equal for runs that made the same choices among the same numbers of values */
    size_t step_count;    /* only the last CCO_KEPT_STEPS can be read */
} cco_record;

enum { CCO_KEPT_STEPS = 128 };

/* Closes the record, after the step that is under way. From then on every choice is the ordinary one. */
void cco_exploration_close_record(cco_exploration *self);
cco_record cco_exploration_record(cco_exploration *self);
const cco_step *cco_exploration_step_at(cco_exploration *self, size_t number);

CCO_HOST_END
