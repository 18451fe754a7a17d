/* Closing a descriptor inside a scope ends the calls that wait for it. They must not simply try again, since by the
 * time they run its number may belong to another connection. So closes are counted, and each number keeps its latest.
 */
#include "handlers.h"

#include <stdatomic.h>

static _Atomic uint64_t closes;
static _Atomic uint64_t latest_close[CCN_MOST_NUMBERS];
static pid_t process;

uint64_t ccn_count_closes(void) { return atomic_load(&closes); }

bool ccn_was_closed(const ccn_call *call, int number) {
    return number < CCN_MOST_NUMBERS && atomic_load(&latest_close[number]) > call->closes_before;
}

int ccn_close(ccn_scope *scope, int number) {
    (void)scope;
    /* The child of a vfork shares our memory, but closes only its own descriptors. */
    bool wakes = number >= 0 && number < CCN_MOST_NUMBERS && getpid() == process && !ccn_is_in_signal_handler();
    if (!wakes) return CCN_REAL.close(number);
    int earlier_errno = errno;
    atomic_store(&latest_close[number], atomic_fetch_add(&closes, 1) + 1);
    cco_foreign_wake(number, CCO_CLOSED);
    int failure = CCN_REAL.close(number) == 0 ? 0 : errno;
    /* For a call on another thread that began to wait in between. The number may have a new owner already, whose
     * waiters must only look again. */
    cco_foreign_wake(number, CCO_OK);
    errno = failure ? failure : earlier_errno;
    return failure ? -1 : 0;
}

/* A library that forks goes on in the child inside the scope, where the parent's coroutines must not run. Counting a
 * lock that is never released makes every call there a real one. */
static void start_child(void) {
    process = getpid();
    cco_foreign_count_lock(1);
}

__attribute__((constructor)) static void watch_forks(void) {
    process = getpid();
    pthread_atfork(NULL, NULL, start_child);
}
