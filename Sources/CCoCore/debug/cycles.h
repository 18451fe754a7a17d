/* Cycles of joins, asks and locks. One that was certain to last has thrown instead, so these are likely deadlocks: a
 * deadline, a cancellation or an outsider may yet end them. */
#pragma once

#include "debug/survey.h"

#include <stdio.h>

/* A line for each, which names its members. */
void cco_cycles_write(const cco_survey *survey, FILE *out);
/* From now on, reports on stderr each that lasts for longer than that, once. */
cco_status cco_cycles_watch(int64_t nanoseconds);
