/* A coroutine's record. It is created and handed to a scheduler by sched/launch.c, and bound to a stack and ended by
 * life.c. In between, read wait.c, wake.c and resume.c in that order. */
#pragma once

#include "base/text.h"
#include "claim/region.h"
#include "task/latch.h"
#include "task/runnable.h"

/* Why a coroutine has switched back to whoever resumed it. In the order of the events that report them. */
typedef enum { CCO_PARKED, CCO_YIELDED, CCO_MOVED, CCO_ENDED } cco_departure;

typedef struct cco_dependency cco_dependency;

struct cco_coroutine {
    cco_runnable ready; /* first, so that its waiter's address is its own */
    cco_room room;
    cco_fiber *resumer;    /* while it runs */
    const char *waits_on;  /* its latest wait, in words */
    int64_t waiting_since; /* when that began, by cco_coarse_clock, or somewhat earlier */
    cco_fiber *fiber;
    cco_region region;
    cco_scheduler *scheduler;      /* where it is now */
    _Atomic(cco_scheduler *) home; /* where it started */
    cco_loop *strayed_from;        /* see wake.c */
    cco_thread *pinned_to;         /* while it is away; see pin.h */

    cco_completion entry;
    void *context;
    struct cco_task_locals *locals; /* inherited from its launcher */
    cco_group *group;
    cco_region *called_from; /* the region of the async code that entered it; see task/tree.h */
    cco_channel *mailbox;
    cco_latch ended;                      /* see cco_coroutine_ended */
    _Atomic(cco_dependency *) dependency; /* see dependency.h; cleared under `ended.lock` */
    _Atomic uint32_t dependents;          /* see dependency.h */
    _Atomic uint64_t id;                  /* see cco_coroutine_id */

    char *name;
    const char *file;
    uint32_t line;
    _Atomic uint32_t references;
    _Atomic uint8_t handshake; /* see wake.c */
    _Atomic bool finished;
    bool is_awaited;  /* `region.lock`; someone has asked for `ended` */
    bool is_confined; /* in a simulation: it was meant for a scheduler that runs one coroutine at a time */
    uint8_t priority;
    uint8_t departure;
    uint8_t stack_class;
};

_Static_assert(offsetof(cco_coroutine, room) == CCO_ROOM_OFFSET, "the host finds it there");

CCO_INLINE cco_coroutine *cco_coroutine_of(cco_waiter *waiter) { return (cco_coroutine *)waiter; }

/* Once its last reference has gone. */
CCO_INLINE void cco_coroutine_free(cco_coroutine *coroutine, cco_thread *thread) {
    if (CCO_UNLIKELY(coroutine->mailbox)) cco_channel_release(coroutine->mailbox); /* a hook, in sync/channel_life.c */
    if (CCO_UNLIKELY(coroutine->name)) free(coroutine->name);
    cco_spares_give(&cco_tasks_of(thread)->spare_coroutines, coroutine);
}

/* Gives the coroutine a spare fiber, which runs no code and makes no system call. False if there is none, or if its
 * body must not run. */
bool cco_coroutine_bind_to_spare(cco_coroutine *coroutine, cco_thread *thread);
/* When that has failed: gives it a fiber on a new stack; or, if its body cannot run, ends it and returns false. */
bool cco_coroutine_bind(cco_coroutine *coroutine, cco_thread *thread);
/* Off its own stack, once its body has returned. */
void cco_coroutine_end(cco_coroutine *coroutine, cco_thread *thread);

CCO_INLINE cco_region *cco_group_region(cco_group *group) { return (cco_region *)group; }

/* A hook, in sync/group.c: gives back the place that cco_group_admit took. The group may be gone when this returns. */
void cco_group_dismiss(cco_group *group);

/* How messages, snapshots and traces refer to a coroutine. */

/* Such as: coroutine "reader" launched at Pool.swift:12 */
void cco_coroutine_write_label(cco_coroutine *coroutine, FILE *out);
/* Leaves out a line of 0, which is what a launch from C has. */
void cco_site_write(cco_site site, FILE *out);

uint64_t cco_coroutine_assign_id(cco_coroutine *coroutine);

/* Above 0, and never reused. It is given out when first asked for, so that a launch need not touch a shared counter. */
CCO_INLINE uint64_t cco_coroutine_id(cco_coroutine *coroutine) {
    uint64_t id = CCO_LOAD(coroutine->id, relaxed);
    return CCO_LIKELY(id) ? id : cco_coroutine_assign_id(coroutine);
}
