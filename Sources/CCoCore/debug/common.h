/* What the dump, the watch and the trace have in common. */
#pragma once

#include "base/text.h"
#include "base/thread.h"

#define CCO_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* The tsearch tree's item that is equal to this one. If it has none, a copy is added. */
void *cco_intern(void **tree, const void *item, size_t size, int (*compare)(const void *, const void *));

typedef struct {
    char text[32];
} cco_short_text;

/* In one unit, rounded down: 52 ms, or 4 min. */
cco_short_text cco_duration_in_words(int64_t nanoseconds);
/* "Task 7", or "job" for one that is no Task's step. */
cco_short_text cco_task_name(uint64_t task);

/* Prints on stderr without its lock, which the thread that a report is about may be holding. */
#define cco_say(...) dprintf(2, "CoKit: " __VA_ARGS__)

/* Starts a thread that takes no signal: those that the program blocks, to wait for them, must stay pending. */
cco_status cco_spawn_quiet_thread(const char *name, void *(*main)(void *));

/* The start of a tool's state for one thread. It goes with the thread's record to a later thread, and is never freed,
 * so the tool's own thread can follow the list without a lock. */
typedef struct cco_thread_slot {
    struct cco_thread_slot *next;
    cco_thread *thread;
} cco_thread_slot;

/* The calling thread's slot in that list. A new one is `size` zeroed bytes. */
void *cco_thread_slot_find(_Atomic(cco_thread_slot *) *list, cco_thread *thread, size_t size);

/* From now on, reports on stderr what holds its thread, or waits in a cycle, for longer than that. Call it once. */
cco_status cco_watch_start(int64_t nanoseconds);
