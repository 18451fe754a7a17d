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

/* A function, and a place in it. */
typedef struct {
    const char *symbol; /* as the linker has it; or for an unknown function, a file and an offset for addr2line */
    const char *name;   /* the same, demangled */
    const char *file;   /* the whole path, or "" */
    uint32_t line;      /* 0 if it is unknown */
} cco_function;

/* Calls `each` with the functions that were inlined at each address, innermost first, and then with the one that holds
 * them. A function lasts for the call, which must not suspend. False without libdw: there are then no files or lines.
 */
bool cco_symbolize(const uintptr_t *addresses, size_t count,
                   void (*each)(size_t index, const cco_function *function, void *context), void *context);

typedef struct cco_trace cco_trace;

/* Traces the whole process into a file. NULL, with an errno value in `*failure`, if that cannot be written. */
cco_trace *CCO_NULLABLE cco_trace_begin(const char *path, int *failure);
/* Completes the file, and returns 0 or the errno value of the first write that failed. */
int cco_trace_end(cco_trace *trace);
/* Those errno values, in words. */
const char *cco_trace_explain(int failure);

CCO_HOST_END
