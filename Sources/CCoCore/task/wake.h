/* How a waiter that has been claimed becomes ready to run. */
#pragma once

#include "loop/loop.h"
#include "task/coroutine.h"

/* After the unlock. The waiter's frame may be gone as soon as this is called. */
CCO_INLINE void cco_wake(cco_thread *thread, cco_waiter *waiter) {
    cco_loop *loop = waiter->loop;
    if (CCO_LIKELY(loop == thread->fast_loop)) {
        cco_queue_push(&loop->ready, waiter);
    } else {
        waiter->wake(waiter);
    }
}

/* A coroutine's wake function, for every other case. */
void cco_coroutine_wake(cco_waiter *waiter);

/* The resumer's half of the handshake, for a coroutine that parked with no loop. True if its wake has come already,
 * and the resumer must therefore submit it. */
bool cco_handshake_parked(cco_coroutine *coroutine);
/* Hands a coroutine that has no loop, and is off its stack, to its scheduler or to the loop that it strayed from. */
void cco_coroutine_submit(cco_coroutine *coroutine);
