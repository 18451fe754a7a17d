/* Sorts a survey into a tree of groups. Coroutines are in one group if they are alike, and their parents are in one. */
#pragma once

#include "debug/backtrace.h"
#include "debug/survey.h"

/* What makes two alike: all of this. */
typedef struct {
    const char *name; /* NULL also where a launch site gives too many names to list */
    cco_site site;
    const char *waits_on;
    cco_activity activity;
    bool is_generator;
    bool is_actor;
    bool is_cancelled;
    cco_frames frames;
} cco_likeness;

typedef struct cco_alike cco_alike;
struct cco_alike {
    cco_alike *parent;
    cco_likeness likeness;
    size_t count;
    const char *first_name;
    const char *last_name;
    int64_t shortest_wait;
    int64_t longest_wait;
    int depth;
    STAILQ_HEAD(, cco_alike) children; /* in the order in which they were first seen */
    STAILQ_ENTRY(cco_alike) sibling;
};

typedef struct {
    cco_alike *root; /* it stands for no coroutine */
    void *index;     /* a tsearch tree of the groups */
} cco_groups;

/* With `only`, it takes that scheduler's coroutines alone, and no backtraces. Otherwise the caller has locked the
 * symbols. The names belong to the survey. */
cco_groups cco_groups_make(const cco_survey *survey, cco_scheduler *only);
void cco_groups_free(cco_groups *groups);
