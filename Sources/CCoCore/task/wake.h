/* How a waiter that has been claimed becomes ready to run. */
#pragma once

#include "loop/loop.h"
#include "task/coroutine.h"

/* cco_wake's usual case: a coroutine of the loop that this thread is driving. False if the waiter is another. */
CCO_INLINE bool cco_wake_here(cco_thread *thread, cco_waiter *waiter) {
    cco_loop *loop = waiter->loop;
    if (CCO_UNLIKELY(loop != thread->fast_loop)) return false;
    cco_queue_push(&loop->ready, waiter);
    return true;
}

/* The other cases. It returns CCO_OK, so that a caller which has succeeded can make it a tail call. */
cco_status cco_wake_elsewhere(cco_waiter *waiter);

/* After the unlock. The waiter's frame may be gone as soon as this is called. */
CCO_INLINE void cco_wake(cco_thread *thread, cco_waiter *waiter) {
    if (CCO_UNLIKELY(!cco_wake_here(thread, waiter))) waiter->wake(waiter);
}

/* A coroutine's wake function, for every other case. */
void cco_coroutine_wake(cco_waiter *waiter);

/* The resumer's half of the handshake, for a coroutine that parked with no loop. True if its wake has come already,
 * and the resumer must therefore submit it. */
bool cco_handshake_parked(cco_coroutine *coroutine);
/* Hands a coroutine that has no loop, and is off its stack, to its scheduler or to the loop that it strayed from. */
void cco_coroutine_submit(cco_coroutine *coroutine);
