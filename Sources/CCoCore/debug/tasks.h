/* Tells which Swift Task a job is a step of. */
#pragma once

#include "task/runnable.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct {
    char text[32];
} cco_task_text;

static inline cco_task_text cco_task_name(uint64_t task) {
    cco_task_text name = {"job"};
    if (task) snprintf(name.text, sizeof name.text, "Task %" PRIu64, task);
    return name;
}
