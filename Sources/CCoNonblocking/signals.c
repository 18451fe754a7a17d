/* A signal handler runs on the stack of whatever it interrupted, and so may find itself inside a scope. */
#include "call.h"

#include <signal.h>
#include <string.h>
#include <unwind.h>

static _Unwind_Reason_Code find_interrupted_frame(struct _Unwind_Context *frame, void *found) {
    _Unwind_GetIPInfo(frame, found);
    return *(int *)found ? _URC_END_OF_STACK : _URC_NO_REASON;
}

/* Only the stack can tell, and walking it is slow. But a handler runs with its own signal blocked, so a mask that was
 * seen outside any handler rules one out. */
bool ccn_is_in_signal_handler(void) {
    static _Thread_local uint64_t ordinary_mask;
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    uint64_t mask; /* the kernel fills in no more */
    memcpy(&mask, &blocked, sizeof mask);
    if (mask == ordinary_mask) return false;
    int found = 0;
    _Unwind_Backtrace(find_interrupted_frame, &found);
    if (!found) ordinary_mask = mask;
    return found;
}
