/* How a waiter that has been claimed becomes ready to run. */
#pragma once

#include "loop/ownership.h"
#include "task/coroutine.h"

/* After the unlock. The waiter's frame may be gone as soon as this is called. */
CCO_INLINE void cco_wake(cco_thread *thread, cco_waiter *waiter) {
    if (CCO_UNLIKELY(cco_events_are_observed() || !cco_loop_try_deliver(waiter->loop, thread, waiter))) {
        waiter->wake(waiter);
    }
}

/* A coroutine's wake function. */
void cco_coroutine_wake(cco_waiter *waiter);

/* The resumer's half of the handshake, for a coroutine that parked with no loop. True if its wake has come already,
 * and the resumer must therefore submit it. */
bool cco_handshake_parked(cco_coroutine *coroutine);
/* Hands a coroutine that has no loop, and is off its stack, to its scheduler or to the loop that it strayed from. */
void cco_coroutine_submit(cco_coroutine *coroutine);
