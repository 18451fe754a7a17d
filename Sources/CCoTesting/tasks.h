/* Swift's Tasks, and which run each belongs to.
 *
 * A run marks each of its Tasks with an owner word: the run's serial number, and the number of the Task's strand. So
 * any thread that meets the Task can send it home, and a Task whose run is over is recognised without any table. */
#pragma once

#include "steps.h"

/* In place of a run's serial number, for a Task that has outlived its run; see survivors.c. */
#define CCT_SPARED (UINT32_MAX - 1)
#define CCT_LASTING UINT32_MAX

extern cct_executor cct_main_executor, cct_gate;
extern const void *cct_exchange_class;

/* A serial number, one of the two above, or 0. A child Task goes with its parent. */
uint32_t cct_owner_of(const cct_job *task);
/* Whether it is the run's, or is free to become so. */
bool cct_may_adopt(const cct_run *run, const cct_job *task);
/* The strand of a Task that is, or now becomes, one of the run's. */
cct_strand *cct_adopt(cct_run *run, cct_job *task);
/* Lets go of a Task that has no parent, so that its result is released when it would have been. */
void cct_forget(cct_strand *strand);

/* Whether the thread is running a Task that only shares an actor or a queue with its run. */
bool cct_is_visitor(const cct_thread *thread);
/* A job that serves an actor or a queue does not say which Task it runs. This looks, and gives that Task the step. */
void cct_credit_step(cct_thread *thread);
/* Says how and where the thread's Task stopped. For the end of a job. */
void cct_end_watching(cct_thread *thread);
void cct_before_interruption(cct_thread *thread);
/* The body of each job that is sent to the main actor. */
void cct_run_main_job(void *job, void *unused);

/* In hops.c. A Task that is with an executor outside the simulation stops the clock. The first is for a standstill. */
void cct_review_absences(cct_run *run);
void cct_welcome_back(cct_run *run, cct_strand *strand);
