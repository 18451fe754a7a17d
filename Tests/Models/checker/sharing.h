/* Which variables the threads share. Following only those keeps the search small.
 *
 * A variable counts as private until two threads have used it and one has written it, in any execution. Whenever such a
 * thing is learnt the search starts again, so the search that finishes has assumed nothing false. */
#pragma once

#include "request.h"

enum { MOST_ATOMICS = 48, MOST_PLAINS = 80, PRIVATE = -1 };

typedef struct {
    void *address;
    int index; /* among the shared variables of its sort, or PRIVATE */
    uint8_t size;
    uint8_t users; /* a bit for each thread */
    bool is_atomic;
    bool is_written;
    bool is_lock;
    bool is_ignored;
    bool is_used_late[CHECK_THREADS]; /* by that thread, before it has seen the newest value */
    bool is_used_weakly;              /* by anything but seq_cst loads and seq_cst updates */
} variable;

typedef struct {
    variable *atomics[MOST_ATOMICS];
    int atomic_count;
    int plain_count;
    bool has_heavy_fences;
    bool has_grown; /* since the search started */
} shared_variables;

extern _Thread_local shared_variables shared;

variable *sharing_note_use(void *address, bool is_atomic, int size, int thread, bool writes);
/* Sets one of the flags above. */
void sharing_learn(bool *fact);
