/* A coroutine can be claimed as soon as it is armed, but must not be resumed until its switch has finished.
 *
 * With a loop that needs no care: the coroutine holds its loop from before it arms until it has switched, so nobody can
 * take it from the ready queue any sooner. Without one, the waker and the resumer each swap `handshake`, and the second
 * of them submits the coroutine:
 *
 *   the switch ends first:  RUNNING -> PARKED (resumer), then -> WOKEN (waker, who submits)
 *   the wake comes first:   RUNNING -> WOKEN (waker), then -> PARKED (resumer, who submits)
 *
 * A stray is a coroutine whose loop another thread has seized while it ran. It cannot hold that loop, so for the length
 * of one wait it has none and shakes hands. It is then submitted to the loop that it strayed from. */
#include "loop/ownership.h"
#include "task/scheduler.h"
#include "task/wait.h"

enum { RUNNING, PARKED, WOKEN };

void cco_coroutine_wake(cco_waiter *waiter) {
    cco_coroutine *coroutine = cco_coroutine_of(waiter);
    cco_thread *thread = cco_this_thread();
    cco_event_report(thread, CCO_EVENT_WAKE, coroutine);
    cco_loop *loop = waiter->loop;
    if (!loop) {
        if (atomic_exchange(&coroutine->handshake, WOKEN) == PARKED) cco_coroutine_submit(coroutine);
    } else if (loop != thread->loop && loop->is_movable && thread->loop && thread->loop->scheduler == loop->scheduler) {
        loop->scheduler->kind->wake_across(coroutine, thread);
    } else {
        cco_loop_deliver(loop, thread, waiter);
    }
}

bool cco_handshake_parked(cco_coroutine *coroutine) { return atomic_exchange(&coroutine->handshake, PARKED) == WOKEN; }

void cco_coroutine_submit(cco_coroutine *coroutine) {
    cco_loop *loop = coroutine->strayed_from;
    if (loop) {
        coroutine->ready.waiter.loop = loop;
        coroutine->strayed_from = NULL;
    }
    /* Release: the next thread to run it acquires, and so sees its saved registers, whatever carries it there. */
    CCO_STORE(coroutine->handshake, RUNNING, release);
    if (loop) {
        cco_loop_deliver(loop, cco_this_thread(), &coroutine->ready.waiter);
    } else {
        coroutine->scheduler->kind->submit(coroutine->scheduler, coroutine, false);
    }
}
