/* pthread locks, which NSLock, NSRecursiveLock, most packages and the runtime's own status of a Task all use.
 *
 * To the C library all of a run's threads are one, so a table says which of them holds what. The real lock is taken
 * too, which keeps real threads out. A lock belongs to its Task or coroutine, and goes with that across an await. */
#include "clocks.h"
#include "tasks.h"
#include "waits.h"

#include <errno.h>

typedef struct cct_held_lock {
    void *lock;
    cct_lock_kind kind;
    cct_strand *owner; /* NULL for a library's, which is not held across an await */
    uint64_t stretch;  /* of the thread that took it */
    bool is_programs;
    LIST_ENTRY(cct_held_lock) link;
} held_lock; /* one for each time that a lock has been taken */

static bool is_mine(const held_lock *held, const cct_thread *thread) {
    return held->stretch == thread->stretch || (held->owner && held->owner == thread->strand);
}

void cct_lock_note_taken(cct_thread *thread, void *lock, cct_lock_kind kind, bool is_programs) {
    if (is_programs && thread->run->journal.strand_count > 1) cct_tell_deed("takes a lock", NULL);
    bool has_owner = is_programs || (thread->strand && thread->strand->kind == CCT_STRAND_COROUTINE);
    held_lock *held =
        CCT_NEW(held_lock, .lock = lock, kind, has_owner ? thread->strand : NULL, thread->stretch, is_programs);
    LIST_INSERT_HEAD(&thread->run->held_locks, held, link);
}

/* The caller's own entry if it has one, and otherwise anyone's. */
static held_lock *entry_for(const cct_thread *thread, const void *lock) {
    held_lock *found = NULL;
    for (held_lock *held = LIST_FIRST(&thread->run->held_locks); held; held = LIST_NEXT(held, link)) {
        if (held->lock != lock) continue;
        if (is_mine(held, thread)) return held;
        found = held;
    }
    return found;
}

void cct_lock_note_released(cct_thread *thread, void *lock) {
    held_lock *held = entry_for(thread, lock);
    if (!held) return;
    LIST_REMOVE(held, link);
    free(held);
}

cct_strand *cct_lock_holder(cct_run *run, const void *lock) {
    held_lock *held = LIST_FIRST(&run->held_locks);
    while (held && held->lock != lock) held = LIST_NEXT(held, link);
    for (size_t i = 0; held && !held->owner && i < run->thread_count; i++) {
        if (run->threads[i]->stretch == held->stretch) return run->threads[i]->strand;
    }
    return held ? held->owner : NULL;
}

/* A real lock refuses by itself, unless it is recursive and takes the caller for its owner. */
static int try_lock(cct_thread *thread, void *lock, cct_lock_kind kind) {
    if (kind == CCT_LOCK_READ) return CCT_BELOW(pthread_rwlock_tryrdlock)(lock);
    if (kind == CCT_LOCK_WRITE) return CCT_BELOW(pthread_rwlock_trywrlock)(lock);
    if (kind == CCT_LOCK_SPIN) return CCT_BELOW(pthread_spin_trylock)(lock);
    held_lock *held = entry_for(thread, lock);
    bool is_stale = held && ((pthread_mutex_t *)lock)->__data.__lock == 0; /* a real thread has unlocked it */
    if (held && !is_stale && !is_mine(held, thread)) return EBUSY;
    if (is_stale) cct_lock_note_released(thread, lock);
    return CCT_BELOW(pthread_mutex_trylock)(lock);
}

static int wait_really(void *lock, cct_lock_kind kind) {
    struct timespec until = cct_timespec(cct_real_time(CLOCK_REALTIME) + CCT_REAL_WAIT);
    int result = kind == CCT_LOCK_READ    ? CCT_BELOW(pthread_rwlock_timedrdlock)(lock, &until)
                 : kind == CCT_LOCK_WRITE ? CCT_BELOW(pthread_rwlock_timedwrlock)(lock, &until)
                 : kind == CCT_LOCK_SPIN  ? CCT_BELOW(pthread_spin_lock)(lock)
                                          : CCT_BELOW(pthread_mutex_timedlock)(lock, &until);
    return result == ETIMEDOUT ? EBUSY : result;
}

static int unlock_really(void *lock, cct_lock_kind kind) {
    int result = kind == CCT_LOCK_MUTEX  ? CCT_BELOW(pthread_mutex_unlock)(lock)
                 : kind == CCT_LOCK_SPIN ? CCT_BELOW(pthread_spin_unlock)(lock)
                                         : CCT_BELOW(pthread_rwlock_unlock)(lock);
    cct_wake(lock, true);
    return result;
}

static int wait_for_lock(cct_thread *thread, void *lock, cct_lock_kind kind, int64_t limit, const char *what) {
    int64_t start = thread->run->clock.now;
    for (;;) {
        bool is_outside = !entry_for(thread, lock);
        int result = is_outside ? wait_really(lock, kind) : EBUSY;
        if (result != EBUSY) return result;
        cct_waiter waiter;
        cct_waiter_enlist(&waiter, lock);
        if ((result = try_lock(thread, lock, kind)) != EBUSY) return cct_waiter_withdraw(&waiter), result;
        int64_t left = limit == CCT_NEVER ? limit : limit - (thread->run->clock.now - start);
        bool was_woken = cct_waiter_sleep(&waiter, left, what, is_outside);
        if ((result = try_lock(thread, lock, kind)) != EBUSY) return result;
        if (!was_woken) return ETIMEDOUT;
    }
}

enum { ONLY_TRIES = -1 };

/* The engine's own locks are in the program's static data, where Swift puts none. */
static int take(void *lock, cct_lock_kind kind, int64_t limit, const void *caller) {
    cct_thread *thread = cct_current_thread;
    bool is_programs = cct_is_programs_call(caller) && cct_origin_of(lock) != CCT_IN_PROGRAM;
    if (is_programs) cct_offer_switch();
    int result = try_lock(thread, lock, kind);
    if (result == EBUSY && limit != ONLY_TRIES) {
        result =
            wait_for_lock(thread, lock, kind, limit, is_programs ? "a lock" : "a lock of the runtime's or a library's");
    }
    if (result == 0) cct_lock_note_taken(thread, lock, kind, is_programs);
    return result;
}

static int give_back(void *lock, cct_lock_kind kind) {
    cct_thread *thread = cct_current_thread;
    held_lock *held = entry_for(thread, lock);
    bool is_programs = held && held->is_programs;
    if (is_programs) cct_offer_switch(); /* so that others can find it taken */
    cct_lock_note_released(thread, lock);
    int result = unlock_really(lock, kind);
    if (is_programs) cct_offer_switch();
    return result;
}

#define TAKE(name, type, kind, limit)                                                                                  \
    CCO_UNINSTRUMENTED static int handle_##name(__typeof__(type) *lock) {                                              \
        return cct_current_thread ? take((void *)lock, kind, limit, cco_libc_lock_caller) : CCT_BELOW(name)(lock);     \
    }
#define TAKE_BY(name, type, kind)                                                                                      \
    CCO_UNINSTRUMENTED static int handle_##name(__typeof__(type) *lock, const struct timespec *until) {                \
        const void *caller = cco_libc_lock_caller;                                                                     \
        if (!cct_current_thread) return CCT_BELOW(name)(lock, until);                                                  \
        return take(lock, kind, cct_time_until(CLOCK_REALTIME, until), caller);                                        \
    }
#define GIVE_BACK(name, type, kind)                                                                                    \
    CCO_UNINSTRUMENTED static int handle_##name(__typeof__(type) *lock) {                                              \
        if (cct_current_thread) return give_back((void *)lock, kind);                                                  \
        int result = CCT_BELOW(name)(lock);                                                                            \
        cct_wake((void *)lock, true);                                                                                  \
        return result;                                                                                                 \
    }

TAKE(pthread_mutex_lock, pthread_mutex_t, CCT_LOCK_MUTEX, CCT_NEVER)
TAKE(pthread_mutex_trylock, pthread_mutex_t, CCT_LOCK_MUTEX, ONLY_TRIES)
TAKE(pthread_rwlock_rdlock, pthread_rwlock_t, CCT_LOCK_READ, CCT_NEVER)
TAKE(pthread_rwlock_tryrdlock, pthread_rwlock_t, CCT_LOCK_READ, ONLY_TRIES)
TAKE(pthread_rwlock_wrlock, pthread_rwlock_t, CCT_LOCK_WRITE, CCT_NEVER)
TAKE(pthread_rwlock_trywrlock, pthread_rwlock_t, CCT_LOCK_WRITE, ONLY_TRIES)
TAKE(pthread_spin_lock, pthread_spinlock_t, CCT_LOCK_SPIN, CCT_NEVER)
TAKE(pthread_spin_trylock, pthread_spinlock_t, CCT_LOCK_SPIN, ONLY_TRIES)
TAKE_BY(pthread_mutex_timedlock, pthread_mutex_t, CCT_LOCK_MUTEX)
TAKE_BY(pthread_rwlock_timedrdlock, pthread_rwlock_t, CCT_LOCK_READ)
TAKE_BY(pthread_rwlock_timedwrlock, pthread_rwlock_t, CCT_LOCK_WRITE)
GIVE_BACK(pthread_mutex_unlock, pthread_mutex_t, CCT_LOCK_MUTEX)
GIVE_BACK(pthread_rwlock_unlock, pthread_rwlock_t, CCT_LOCK_WRITE)
GIVE_BACK(pthread_spin_unlock, pthread_spinlock_t, CCT_LOCK_SPIN)

CCO_UNINSTRUMENTED static int handle_pthread_mutex_clocklock(pthread_mutex_t *lock, clockid_t clock,
                                                             const struct timespec *until) {
    const void *caller = cco_libc_lock_caller;
    if (!cct_current_thread) return CCT_BELOW(pthread_mutex_clocklock)(lock, clock, until);
    return take(lock, CCT_LOCK_MUTEX, cct_time_until(clock, until), caller);
}

/* A second caller would wait for the first inside the C library, where it cannot be seen. */
CCO_UNINSTRUMENTED static int handle_pthread_once(pthread_once_t *once, void (*initialize)(void)) {
    cct_thread *thread = cct_current_thread;
    if (thread) thread->shelters++;
    int result = CCT_BELOW(pthread_once)(once, initialize);
    if (thread) thread->shelters--;
    return result;
}

void cct_handle_locks(cco_libc_calls *handlers) {
#define SET_HANDLER(result, name, parameters, arguments) handlers->name = handle_##name;
    CCO_LIBC_LOCK_CALLS(SET_HANDLER)
#undef SET_HANDLER
}

/* A lock that is held by work which has ended may have been freed. */
static bool is_abandoned(cct_run *run, const held_lock *held) {
    for (size_t i = 0; i < run->thread_count; i++) {
        if (run->threads[i]->is_suspended && is_mine(held, run->threads[i])) return true;
    }
    return false;
}

void cct_locks_clear(cct_run *run) {
    for (held_lock *next = LIST_FIRST(&run->held_locks); next;) {
        held_lock *held = next;
        next = LIST_NEXT(held, link);
        if (is_abandoned(run, held) && held->kind == CCT_LOCK_SWIFT) cct_mutex_free_if_abandoned(held->lock);
        if (is_abandoned(run, held) && held->kind != CCT_LOCK_SWIFT) unlock_really(held->lock, held->kind);
        free(held);
    }
}
