/* Waits that would hold a real thread. As with a futex, a thread of a run's sleeps on an address, and any thread of the
 * process wakes it by that address: enlist, look at the condition once more, and then sleep or withdraw. */
#pragma once

#include "alarms.h"
#include "originals.h"

/* A real thread that holds a lock is waited for in real time, which leaves the schedule as it is. After this long it
 * may itself be waiting for the run. */
#define CCT_REAL_WAIT (100 * CCO_MILLISECOND)

typedef struct cct_waiter {
    const void *address;
    cct_run *run;
    cct_thread *thread;
    /* With no thread: called once it is woken, inside the run; or else as the run ends. It may free the waiter. */
    void (*action)(struct cct_waiter *waiter, bool was_woken);
    bool (*is_over)(void *address); /* if it has this, it is woken only when that agrees */
    bool is_woken;                  /* the list's lock */
    bool is_asleep;
    bool is_for_mutex; /* one of Swift's */
    TAILQ_ENTRY(cct_waiter) link;
} cct_waiter;

/* For the calling code, which is on a thread of a run's. */
void cct_waiter_enlist(cct_waiter *waiter, const void *address);
/* Returns whether it was woken. */
bool cct_waiter_withdraw(cct_waiter *waiter);
/* For at most `limit` of virtual time, and then withdraws. `is_for_outside` says that a real thread may be about to
 * wake it, and stops the clock. A story says that it waits on `what`. */
bool cct_waiter_sleep(cct_waiter *waiter, int64_t limit, const char *what, bool is_for_outside);
/* With `is_over`; and with `action`, unless that is NULL, in place of the calling thread. */
void cct_waiter_enlist_until(cct_waiter *waiter, const void *address, bool (*is_over)(void *),
                             void (*action)(cct_waiter *, bool));

/* The whole of a wait for something that `try_take` takes if it can. False if `limit` runs out first. */
bool cct_wait_to_take(void *address, bool (*try_take)(void *address), int64_t limit, const char *what,
                      bool is_for_outside);

extern _Atomic size_t cct_waiter_count;

/* After the change that the waiters look for. These return whether there was one. */
bool cct_wake_slowly(const void *address, bool wakes_all);

CCO_UNINSTRUMENTED static inline bool cct_wake(const void *address, bool wakes_all) {
    return atomic_load(&cct_waiter_count) > 0 && cct_wake_slowly(address, wakes_all);
}

/* As a run ends. The second, in locks.c, unlocks what its abandoned threads hold, since later runs may need that. */
void cct_waits_clear(cct_run *run);
void cct_locks_clear(cct_run *run);
/* In swift_mutex.c: the same for one Mutex. */
void cct_mutex_free_if_abandoned(void *word);

/* In locks.c: the table of who holds what. */
typedef enum { CCT_LOCK_MUTEX, CCT_LOCK_READ, CCT_LOCK_WRITE, CCT_LOCK_SPIN, CCT_LOCK_SWIFT } cct_lock_kind;

void cct_lock_note_taken(cct_thread *thread, void *lock, cct_lock_kind kind, bool is_programs);
void cct_lock_note_released(cct_thread *thread, void *lock);
/* NULL if that is not known. */
cct_strand *cct_lock_holder(cct_run *run, const void *lock);
