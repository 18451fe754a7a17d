/* A wait that only one other coroutine, its blocker, is expected to end: a join, an ask, or a wait for a lock. The wait
 * that would close a cycle of these is refused if the deadlock is certain. Otherwise the dump names the cycle.
 *
 * The waiter calls begin, check, its wait, and end, with no source's lock held and no user code in between. Before the
 * check it counts itself in its blocker's `dependents`, unless that is an actor. A coroutine that has none can be in no
 * cycle, so it need not search, and a long chain of joins is not followed once for each of its members. */
#pragma once

#include "task/coroutine.h"

typedef struct {
    const char *verb; /* what stands between the waiter and its blocker in a sentence, such as "joins" */
    /* Returns the blocker, retained; or NULL if the wait is over or someone else could end it. Any thread may call it
     * between begin and end, with no lock held. */
    cco_coroutine *(*blocker)(cco_dependency *dependency);
    /* For an ask: whether the message is where only the blocker can get it. NULL where nobody else could ever help. */
    bool (*is_undelivered)(cco_dependency *dependency);
} cco_dependency_kind;

/* In the waiter's frame. */
struct cco_dependency {
    const cco_dependency_kind *kind;
    cco_fiber *fiber;
    _Atomic uint32_t readers; /* searches that are looking at it; raised under the waiter's `ended.lock` */
    bool is_refused;          /* see dependency.c's verdict_lock */
};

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

/* Called for each of a cycle's `count` members in turn, this writes the sentence that names them. */
void cco_cycle_write_member(cco_coroutine *waiter, const char *verb, size_t index, size_t count, FILE *out);

/* The wait of cco_join. */
cco_status cco_wait_for_end(cco_coroutine *awaited);
