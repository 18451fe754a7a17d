/* The one waiter. It signs up with any number of sources through entries, and sleeps. Every waker then does the same:
 * lock the source, claim the waiter, move the value, unlock, wake. Only one claim can win, and cancellation claims like
 * any source does, so a call that was cancelled has done nothing.
 *
 *   claim word:   a region's address    armed; cancelling that region may claim it
 *                 an entry's address+1  claimed through that entry
 *                 CCO_INTERRUPTED       claimed by cancellation
 *
 * A waiter withdraws all its entries before it waits again, so an entry found on a list belongs to the current wait. */
#pragma once

#include "base/base.h"

#define CCO_INTERRUPTED ((uintptr_t)1)

typedef struct cco_waiter cco_waiter;
struct cco_waiter {
    _Atomic uintptr_t claim;
    cco_waiter *next; /* belongs to whoever claimed it, then to its scheduler */
    cco_loop *loop;   /* that will run it, if it is a coroutine on a scheduler that has loops */
    void (*wake)(cco_waiter *waiter);
};

typedef struct cco_entry cco_entry;
typedef TAILQ_HEAD(cco_waitlist, cco_entry) cco_waitlist;

struct cco_entry {
    TAILQ_ENTRY(cco_entry) link; /* `lock` */
    cco_waitlist *list;          /* `lock`; NULL once it is off the list */
    struct cco_lock *lock;
    cco_waiter *waiter;
    void *slot;
    cco_status status; /* set by the claimant */
};

/* Waiters in order, linked through `next`. */
typedef struct {
    cco_waiter *first;
    cco_waiter *last;
} cco_queue;

CCO_INLINE void cco_queue_push(cco_queue *queue, cco_waiter *waiter) {
    waiter->next = NULL;
    if (queue->first) {
        queue->last->next = waiter;
    } else {
        queue->first = waiter;
    }
    queue->last = waiter;
}

CCO_INLINE cco_waiter *cco_queue_pop(cco_queue *queue) {
    cco_waiter *waiter = queue->first;
    if (waiter) queue->first = waiter->next;
    return waiter;
}

/* Moves all of `more` to the end of `queue`. */
CCO_INLINE void cco_queue_append(cco_queue *queue, cco_queue *more) {
    if (!more->first) return;
    *(queue->first ? &queue->last->next : &queue->first) = more->first;
    queue->last = more->last;
    more->first = NULL;
}

/* Sequentially consistent: the waiter then loads the region's flag, while a canceller stores that flag and then
 * claims. One of the two sees the other. */
CCO_INLINE void cco_waiter_arm(cco_waiter *waiter, cco_region *region) {
    CCO_STORE(waiter->claim, (uintptr_t)region, seq_cst);
}

CCO_INLINE bool cco_waiter_is_armed(cco_waiter *waiter) {
    uintptr_t claim = CCO_LOAD(waiter->claim, relaxed);
    return claim && !(claim & 1);
}

CCO_INLINE bool cco_waiter_interrupt(cco_waiter *waiter, cco_region *region) {
    uintptr_t armed = (uintptr_t)region;
    return atomic_compare_exchange_strong(&waiter->claim, &armed, CCO_INTERRUPTED);
}

CCO_INLINE bool cco_entry_claim(cco_entry *entry, cco_status status) {
    uintptr_t armed = CCO_LOAD(entry->waiter->claim, relaxed);
    if (armed & 1 || !atomic_compare_exchange_strong(&entry->waiter->claim, &armed, (uintptr_t)entry + 1)) return false;
    entry->status = status;
    return true;
}

/* The rest need the list's lock. */

CCO_INLINE void cco_waitlist_add(cco_waitlist *list, struct cco_lock *lock, cco_entry *entry, cco_waiter *waiter,
                                 void *slot) {
    entry->list = list;
    entry->lock = lock;
    entry->waiter = waiter;
    entry->slot = slot;
    TAILQ_INSERT_TAIL(list, entry, link);
}

/* Takes a list's first entry off it, and returns whether that could still be claimed. */
CCO_INLINE bool cco_waitlist_claim_first(cco_waitlist *list, cco_entry *first, cco_status status) {
    TAILQ_REMOVE(list, first, link);
    first->list = NULL;
    return cco_entry_claim(first, status);
}

/* Claims the longest waiter that can still be claimed, and drops those before it. */
CCO_INLINE cco_entry *cco_waitlist_claim(cco_waitlist *list, cco_status status) {
    for (cco_entry *entry; (entry = TAILQ_FIRST(list));) {
        if (CCO_LIKELY(cco_waitlist_claim_first(list, entry, status))) return entry;
    }
    return NULL;
}

CCO_INLINE void cco_waitlist_claim_all(cco_waitlist *list, cco_status status, cco_queue *claimed) {
    for (cco_entry *entry; (entry = cco_waitlist_claim(list, status));) cco_queue_push(claimed, entry->waiter);
}

/* Whether anyone but `self` could be claimed now. */
bool cco_waitlist_has_other(cco_waitlist *list, cco_waiter *self);

/* The caller of these two holds no lock. */
void cco_entry_withdraw(cco_entry *entry, cco_thread *thread);
void cco_wake_all(cco_queue *claimed);
