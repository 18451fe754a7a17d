/* What a select and an observer need of a source: the same steps as a plain wait, one at a time. */
#pragma once

#include "host/sync.h"
#include "task/wait.h"

/* Where a waiter signs up: a source's list, and the lock that guards it. */
typedef struct {
    cco_lock *lock;
    cco_waitlist *list;
} cco_sign_up_place;

/* What is left to do once the source is unlocked. */
typedef struct {
    cco_queue claimed;
    const cco_element *displaced; /* if set, the caller's slot now holds an element of this type to destroy */
} cco_aftermath;

/* Where the waiters for a case sign up. */
cco_sign_up_place cco_case_place(const cco_case *what);
/* With that lock held: whether an attempt could succeed without `self` as its partner. */
bool cco_case_is_ready(const cco_case *what, cco_waiter *self);
/* With that lock held: does the case's work, or returns CCO_WOULD_WAIT. Even then it may leave an aftermath. */
cco_status cco_case_attempt(const cco_case *what, cco_aftermath *after);

cco_status cco_case_try_without_element(const cco_case *what);
/* An attempt with no lock held, and nothing left to do. */
CCO_INLINE cco_status cco_case_try(const cco_case *what) {
    if (what->kind == CCO_CASE_RECEIVE) return cco_channel_try_receive(what->source, what->slot);
    if (what->kind == CCO_CASE_SEND) return cco_channel_try_send(what->source, what->slot);
    return cco_case_try_without_element(what);
}

CCO_INLINE void cco_aftermath_run(cco_aftermath *after, cco_thread *thread, void *slot) {
    if (CCO_UNLIKELY(after->displaced)) after->displaced->destroy(after->displaced->type, slot);
    cco_wake_each(thread, after->claimed);
}

/* The same steps for each kind of source. */

cco_sign_up_place cco_channel_place(cco_channel *channel, cco_case_kind kind);
bool cco_channel_is_ready(cco_channel *channel, cco_case_kind kind, cco_waiter *self);
cco_status cco_channel_attempt(const cco_case *what, cco_aftermath *after);

cco_sign_up_place cco_wait_queue_place(cco_wait_queue *queue);
bool cco_wait_queue_is_ready(cco_wait_queue *queue, const cco_expectation *expectation);

CCO_INLINE bool cco_case_is_of_descriptor(const cco_case *what) {
    return what->kind == CCO_CASE_READABLE || what->kind == CCO_CASE_WRITABLE;
}

cco_sign_up_place cco_descriptor_place(const cco_case *what);
const char *cco_descriptor_wait_name(const cco_case *what);
cco_status cco_descriptor_try(const cco_case *what);
/* With the place's lock held, before signing up: has the loop report the descriptor once it is ready. */
cco_status cco_descriptor_arm(const cco_case *what, cco_loop *poller);

/* Around a wait: finds the loop whose epoll serves the calling coroutine, and keeps it polling. */
cco_status cco_poller_begin(cco_loop **poller);
void cco_poller_end(cco_loop *poller);
