/* A coroutine's life: created, started on a scheduler, bound to a stack when it first runs, and ended. */
#pragma once

#include "core/region.h"
#include "sync/latch.h"

/* Why a coroutine has switched back to whoever resumed it. */
typedef enum { CCO_PARKED, CCO_YIELDED, CCO_MOVED, CCO_ENDED } cco_departure;

struct cco_coroutine {
    cco_waiter waiter; /* first, so that a queue of waiters is a queue of coroutines */
    cco_fiber *top;    /* where it continues: its own fiber or a generator's. NULL before it first runs */
    cco_fiber *fiber;
    cco_fiber *resumer; /* while it runs */
    cco_region region;
    cco_scheduler *scheduler;             /* where it is now */
    _Atomic(cco_scheduler *) home;        /* where it started */
    TAILQ_ENTRY(cco_coroutine) unstarted; /* its pool worker's */

    cco_completion entry;
    void *context;
    void *handle;
    cco_group *group;
    cco_channel *mailbox;
    cco_latch ended;

    char *name;
    const char *file;
    uint32_t line;
    _Atomic uint32_t references;
    _Atomic uint8_t handshake; /* see resume.c */
    _Atomic bool finished;
    uint8_t departure;
    uint8_t stack_class;
};

CCO_INLINE cco_coroutine *cco_coroutine_of(cco_waiter *waiter) { return (cco_coroutine *)waiter; }

/* Gives it a fiber; or, if its body must not run, ends it and returns false. */
bool cco_coroutine_bind(cco_coroutine *coroutine, cco_thread *thread);
/* Off its own stack, once its body has returned. */
void cco_coroutine_end(cco_coroutine *coroutine, cco_thread *thread);

/* Retained coroutines, gathered from the tree. */
typedef struct {
    cco_coroutine **items;
    size_t count;
    size_t capacity;
} cco_roster;

cco_roster cco_roster_gather(cco_region *top, bool (*wanted)(cco_coroutine *coroutine, void *context), void *context);
void cco_roster_free(cco_roster roster);
