#include "loop/ownership.h"
#include "task/scheduler.h"

CCO_INLINE cco_status submit(cco_scheduler *scheduler, cco_priority_level priority, cco_job_body body, void *object,
                             void *context, bool is_swifts) {
    if (!scheduler->kind->submit_job) return cco_refuse(CCO_MISUSE, "this scheduler runs only coroutines");
    cco_status status = scheduler->kind->admit(scheduler);
    if (status != CCO_OK) return status;
    cco_thread *thread = cco_this_thread();
    cco_job *job = cco_spares_take(&cco_tasks_of(thread)->spare_jobs, sizeof *job);
    job->ready.top = NULL;
    job->ready.is_job = true;
    job->ready.is_swifts = is_swifts;
    job->ready.priority = priority;
    job->ready.arrow = 0;
    job->body = body;
    job->object = object;
    job->context = context;
    job->scheduler = scheduler;
    cco_event_report(thread, CCO_EVENT_JOB_SUBMIT, job);
    scheduler->kind->submit_job(scheduler, job);
    return CCO_OK;
}

cco_status cco_job_submit(cco_scheduler *scheduler, cco_job_body body, void *object, void *context) {
    return submit(scheduler, CCO_PRIORITY_DEFAULT, body, object, context, false);
}

cco_status cco_swift_job_submit(cco_scheduler *scheduler, cco_priority_level priority, cco_job_body body, void *job,
                                void *context) {
    return submit(scheduler, priority, body, job, context, true);
}

void cco_job_run(cco_job *job, cco_thread *thread) {
    cco_loop_let_go(thread); /* a job that takes long must hold up only itself */
    cco_event_report(thread, CCO_EVENT_JOB_RUN, job);
    job->body(job->object, job->context);
    cco_event_report(thread, CCO_EVENT_JOB_END, job);
    job->scheduler->kind->dismiss(job->scheduler, NULL);
    cco_spares_give(&cco_tasks_of(thread)->spare_jobs, job);
}

cco_scheduler *cco_scheduler_of_thread(void) {
    cco_loop *loop = cco_this_thread()->loop;
    return loop ? loop->scheduler : NULL;
}
