/* Looking at a running program. */
#pragma once

#include "base.h"

CCO_HOST_BEGIN

/* Every live coroutine, as text. Free the result. */
char *cco_dump(void);

typedef enum { CCO_NOT_STARTED, CCO_READY, CCO_RUNNING, CCO_WAITING } cco_activity;

/* What one coroutine was doing when it was looked at. */
typedef struct {
    uint64_t id;
    uint64_t parent; /* 0 for none */
    const char *CCO_NULLABLE name;
    cco_site site;
    cco_activity activity;
    const char *CCO_NULLABLE waits_on; /* static */
    int64_t waited;                    /* nanoseconds, until the snapshot began */
    bool is_actor;
    bool is_cancelled;
} cco_sighting;

/* Calls `each` for every live coroutine, parents first, with no lock held. The sighting lasts for the call. */
void cco_snapshot(void (*each)(const cco_sighting *sighting, void *context), void *context);

typedef struct cco_trace cco_trace;

/* Traces the whole process into a file. NULL, with an errno value in `*failure`, if that cannot be written. */
cco_trace *CCO_NULLABLE cco_trace_begin(const char *path, int *failure);
/* Completes the file, and returns 0 or the errno value of the first write that failed. */
int cco_trace_end(cco_trace *trace);
/* Those errno values, in words. */
const char *cco_trace_explain(int failure);

CCO_HOST_END
