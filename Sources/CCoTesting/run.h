/* Runs, and which of them a Task belongs to.
 *
 * A run marks each of its Tasks with an owner word: the run's serial number, and the number of the Task's strand. So
 * any thread that meets the Task can send it home, and a Task whose run is over is recognised without any table. */
#pragma once

#include "task_layout.h"

#include <stdatomic.h>

enum { CCT_ESCAPE_KINDS = 6 };

struct cct_run {
    cco_exploration *exploration;
    uint32_t serial;
    int64_t uptime_at_start;   /* real, by CLOCK_MONOTONIC */
    int64_t boottime_at_start; /* by CLOCK_BOOTTIME */
    bool shares_locals;
    bool cancels_tasks;
    bool drops_tasks;

    cct_job *driver;        /* the Task that drives the run */
    cct_job *running;       /* the one that the current step is credited to, if this library's job began the step */
    bool is_serving_actor;  /* the step runs whatever an actor has queued, which may be anyone's */
    bool has_entered_actor; /* `running` asked for an actor that it may not have got */
    bool is_ready_again;    /* `running` has been queued during its own step */

    cct_escape escapes[CCT_ESCAPE_KINDS];
    size_t escape_count;
    _Atomic long outside_work;
    cct_run *next; /* among those that have not ended */
};

/* The calling thread's, even while that runs a nested co_run or another's Task. */
extern _Thread_local cct_run *cct_run_of_thread;

static inline uint32_t cct_owner_of(const cct_job *task) {
    return (uint32_t)(atomic_load_explicit(&task->owner, memory_order_relaxed) >> 32);
}

/* The run whose loop the calling thread is driving, or NULL. */
cct_run *cct_run_driven(void);
/* Whether the calling code is a Task that only shares an actor with `run`. */
bool cct_is_visitor(cct_run *run);

/* From any thread. Unless this returns NULL, the run cannot end before cct_run_unlock. */
cct_run *cct_run_lock(uint32_t serial);
void cct_run_unlock(void);

/* The strand of a Task that is, or now becomes, one of the run's. */
cco_strand *cct_run_adopt(cct_run *run, cct_job *task);
/* Lets go of a Task that has finished, so that its result is released when it would have been. */
void cct_run_forget(cco_strand *strand);

void cct_run_note_escape(cct_run *run, cct_escape_kind kind, const char *subject, cco_place place);
