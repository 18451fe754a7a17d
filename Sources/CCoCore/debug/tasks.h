/* Tells which Swift Task a job is a step of. */
#pragma once

#include "task/runnable.h"

#include <inttypes.h>
#include <stdio.h>

__attribute__((weak)) uint64_t swift_task_getJobTaskId(void *job);

typedef struct {
    char text[32];
} cco_task_text;

/* The number by which Swift's own tools know the Task, or 0. Only before the job's body is called. */
CCO_INLINE uint64_t cco_job_task(const cco_job *job) {
    return job->ready.is_swifts && swift_task_getJobTaskId ? swift_task_getJobTaskId(job->object) : 0;
}

static inline cco_task_text cco_task_name(uint64_t task) {
    cco_task_text name = {"job"};
    if (task) snprintf(name.text, sizeof name.text, "Task %" PRIu64, task);
    return name;
}
