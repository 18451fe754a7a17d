/* Looks at every live coroutine without stopping it, and at no cost to it: the cancellation tree already lists them
 * all. The tree is locked only while pointers are copied out of it. */
#pragma once

#include "host/debug.h"
#include "task/coroutine.h"

#define CCO_NO_PARENT SIZE_MAX

/* A coroutine; or a generator whose body is waiting, and whose consumer is then its parent. */
typedef struct {
    cco_coroutine *coroutine; /* retained; NULL for a generator */
    cco_fiber *generator;
    cco_site site;
    cco_coroutine *ancestor; /* the nearest above it */
    size_t parent;           /* that one's index, which is lower than its own */
} cco_survey_entry;

/* Stacks stay mapped while it lasts, so reading one is safe even if its coroutine has ended. */
typedef struct {
    cco_survey_entry *entries;
    size_t count;
    size_t capacity;
    void *running; /* a tsearch tree of the coroutines, or else the fibers, that had a thread */
    int64_t time;
} cco_survey;

cco_survey cco_survey_take(void);
void cco_survey_free(cco_survey *survey);

/* For a coroutine's entry. False if it has ended since. The ids are left at 0. */
bool cco_survey_look(const cco_survey *survey, size_t index, cco_sighting *sighting);

/* In cycles.c. A line for each cycle of waits, which names its members. */
void cco_cycles_write(const cco_survey *survey, FILE *out);
/* From now on, reports on stderr each that lasts for longer than that, once. */
cco_status cco_cycles_watch(int64_t nanoseconds);

/* In dump.c. Who waits on what: on one scheduler, or if that is NULL everywhere and with backtraces. Free the result.
 */
char *cco_describe(cco_scheduler *only);
