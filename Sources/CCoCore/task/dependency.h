/* A wait that only one other coroutine, its blocker, can end: a join, an ask, or a wait for a lock. A cycle of such
 * waits is a certain deadlock, and the wait that would close it is refused.
 *
 * The waiter calls begin, check, its wait, and end, with no source's lock held and no user code in between. */
#pragma once

#include "task/coroutine.h"

typedef struct {
    const char *verb; /* what stands between the waiter and its blocker in a sentence, such as "joins" */
    /* Returns the blocker, retained; or NULL if the wait is over or someone else could end it. Any thread may call it
     * between begin and end, with no lock held. */
    cco_coroutine *(*blocker)(cco_dependency *dependency);
    bool may_be_delegated; /* the blocker may have left the answer to a child */
} cco_dependency_kind;

/* In the waiter's frame. */
struct cco_dependency {
    const cco_dependency_kind *kind;
    cco_fiber *fiber;
    _Atomic uint32_t readers; /* searches that are looking at it; raised under the waiter's `ended.lock` */
    bool is_refused;          /* see dependency.c's verdict_lock */
};

/* A wait for a lock counts itself here from before its begin. While there is none, only an actor or a coroutine that
 * has been joined can be anyone's blocker. */
extern __attribute__((visibility("hidden"))) _Atomic long cco_waits_for_locks;

/* Only in a coroutine. */
CCO_INLINE void cco_dependency_begin(cco_thread *thread, cco_dependency *dependency, const cco_dependency_kind *kind) {
    *dependency = (cco_dependency){.kind = kind, .fiber = thread->fiber};
    CCO_STORE(thread->fiber->coroutine->dependency, dependency, release); /* pairs with the load in a search */
}

/* CCO_OK, or CCO_DEADLOCK with a reason that names the members. A caller may leave it out if its blocker is sure to
 * run, and to take a lock that the caller has had since the begin: the blocker's own next check will see this wait. */
cco_status cco_dependency_check(cco_dependency *dependency);

CCO_RARE void cco_dependency_outlast_readers(cco_dependency *dependency);

CCO_INLINE void cco_dependency_end(cco_thread *thread, cco_dependency *dependency) {
    cco_coroutine *coroutine = thread->fiber->coroutine;
    cco_lock_acquire(&coroutine->ended.lock, thread);
    CCO_STORE(coroutine->dependency, NULL, relaxed);
    cco_lock_release(&coroutine->ended.lock, thread);
    if (CCO_UNLIKELY(CCO_LOAD(dependency->readers, acquire))) cco_dependency_outlast_readers(dependency);
}

/* Whom `waiter` waits for now, retained, and its kind's verb; or NULL. Any thread may ask. */
cco_coroutine *cco_dependency_blocker(cco_coroutine *waiter, const char **verb);

/* The wait of cco_join. */
cco_status cco_wait_for_end(cco_coroutine *awaited);
