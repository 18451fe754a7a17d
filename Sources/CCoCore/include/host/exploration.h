/* The simulator under a strategy of the host's own. CoTesting has one. */
#pragma once

#include "sim.h"
#include "task.h"

CCO_HOST_BEGIN

/* How long a simulation in which nothing can run waits for the real world, in real nanoseconds. A wait that runs out
 * shortens the later ones, so the runs of one test share this. */
typedef struct {
    int64_t for_work;        /* before the clock moves on without work that holds it */
    int64_t before_deadlock; /* for such work, or for a descriptor */
    int64_t for_surprise;    /* the same, for a wake that nothing has announced */
    bool was_surprised;
    bool ignores_descriptors; /* one has been silent for too long */
} cco_patience;

/* What the one driver leaves open. Each function is given `context`. */
typedef struct {
    bool (*step)(void *context);    /* runs something; false if nothing can run */
    bool (*advance)(void *context); /* moves the clock until a timer is due; false if it will not */
    void (*CCO_NULLABLE set_asleep)(void *context, bool is_asleep);      /* around each wait in real time */
    void (*CCO_NULLABLE note_escape)(void *context, const char *escape); /* see cco_simulation_hold */
    void *context;
    void *CCO_NULLABLE host; /* with one, a coroutine gives way at every call */
    cco_patience *patience;
} cco_strategy;

/* Makes the calling thread a simulation, with `body` ready as its first coroutine. `seed` is for select's choices. */
cco_simulation *cco_simulation_begin(const cco_strategy *strategy, uint64_t seed, cco_site site, cco_body body,
                                     void *context);
/* Until `is_done` says so, or else false once nothing can run again. Winding up, it waits only for work that holds it.
 */
bool cco_simulation_drive(cco_simulation *self, bool (*is_done)(void *context), bool is_winding_up);
/* Gives the thread back. Coroutines that have not ended never run again. */
void cco_simulation_end(cco_simulation *self);
/* That of the simulation whose loop the calling thread is driving. */
void *CCO_NULLABLE cco_exploration_host(void);

typedef struct {
    bool body_has_ended;
    bool has_work; /* some coroutine or job has yet to end */
    bool has_used_descriptors;
    bool was_woken_from_outside;
} cco_simulation_state;

cco_simulation_state cco_simulation_look(cco_simulation *self);
void cco_simulation_cancel(cco_simulation *self, bool through_shields);
/* Which coroutine waits on what. Free the result. */
char *cco_simulation_describe(cco_simulation *self);
/* cco_simulation_hold, for a simulation that is known. */
void cco_simulation_hold_for_host(cco_simulation *self);
/* The only call that other threads may make, and only until cco_simulation_end. */
cco_scheduler *cco_simulation_scheduler(cco_simulation *self);

/* A coroutine or a job that has been woken or started. */
typedef struct {
    struct cco_runnable *CCO_NULLABLE runnable; /* NULL for none */
    cco_coroutine *CCO_NULLABLE coroutine;
    const char *CCO_NULLABLE name; /* a coroutine's, as is the next */
    cco_site site;
    cco_job_body CCO_NULLABLE body; /* a job's */
} cco_ready;

/* The oldest, which the caller must run. */
cco_ready cco_simulation_take_ready(cco_simulation *self);
/* Whether that would find none, even after a look at the real world. */
bool cco_simulation_is_quiet(cco_simulation *self);

typedef enum { CCO_STEP_ENDED, CCO_STEP_WAITS, CCO_STEP_COULD_GO_ON, CCO_STEP_PAUSED } cco_step_end;

/* Code addresses, innermost first. */
enum { CCO_PLACE_FRAMES = 28 };
typedef struct {
    size_t count;
    uintptr_t addresses[CCO_PLACE_FRAMES];
} cco_place;

/* How and where a step stopped. */
typedef struct {
    cco_step_end end;
    const char *CCO_NULLABLE waits_on; /* static */
    cco_place place;
} cco_stop;

/* Runs a job, or else a coroutine until it gives way, and then says how that stopped. */
void cco_simulation_run(cco_simulation *self, struct cco_runnable *runnable, cco_stop *stop);

/* A stack on which a step can be interrupted anywhere, as a thread can, and be continued after other steps. */
typedef struct cco_step_stack cco_step_stack;

cco_step_stack *cco_step_stack_create(void);
/* Only one that is not interrupted. */
void cco_step_stack_destroy(cco_step_stack *stack);
/* From the strategy's `step`. These return once the action has, or once it is interrupted. */
void cco_step_stack_call(cco_step_stack *stack, cco_action action, void *context);
void cco_step_stack_continue(cco_step_stack *stack);
/* From any code that the action runs, on whichever fiber. `runnable` is what the action gave cco_simulation_run. */
void cco_step_stack_interrupt(cco_step_stack *stack, struct cco_runnable *CCO_NULLABLE runnable);
/* Whether it is a coroutine that was meant for a scheduler on which no other could run in the middle of its step. */
bool cco_step_is_confined(struct cco_runnable *runnable);
/* Whether the calling code is a callback from under one of the engine's locks, and so must not be interrupted. */
bool cco_step_is_in_engine(void);

/* The timers that are looked at: the top three levels of a heap, so that it costs the same however many there are. */
enum { CCO_NEAREST_TIMERS = 21 };

typedef struct {
    void *timer;
    int64_t due;
    uint64_t sequence; /* how many were started before it */
} cco_pending_timer;

/* Lists those that are due by `limit`, in no order, and returns how many. */
size_t cco_simulation_timers(cco_simulation *self, int64_t limit, cco_pending_timer *found);
/* Fires one of them, ahead of the rest. */
void cco_simulation_fire(cco_simulation *self, void *timer);
/* Returns the sequence number of the next timer to start. */
uint64_t cco_simulation_set_time(cco_simulation *self, int64_t time);

/* A timer of the host's. `ring` is called under a lock, and must only take note. */
void cco_alarm_set(cco_frame *alarm, cco_simulation *self, int64_t due, void (*ring)(cco_frame *alarm));
void cco_alarm_stop(cco_frame *alarm);

/* A number below `bound`, from the engine's generator in that state. */
uint32_t cco_simulation_roll(uint64_t *state, uint32_t bound);

/* Makes `task` the current Task in the eyes of Swift's runtime, and leaves the one that was in its place. False if the
 * engine does not know where the runtime keeps that. */
bool cco_exchange_current_task(void *CCO_NULLABLE *CCO_NONNULL task);

CCO_HOST_END
