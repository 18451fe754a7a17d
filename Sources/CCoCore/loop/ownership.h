/* A loop's ready queue has no lock: only the thread that owns the loop touches it. On a balanced pool another thread
 * can seize the loop while its owner runs user code, to take some coroutines and give it back, or to keep it.
 *
 * So the owner holds the loop for each access, which costs it two plain stores:
 *
 *   owner:   loop_holder = its fiber;  light fence;  load owner
 *   seizer:  owner = NULL;             heavy fence;  load loop_holder, and the owner's running fiber
 *
 * Either the owner sees that the loop is being seized and waits for the outcome, or the seizer sees the hold and gives
 * up. A hold counts only while the fiber that took it is running. A switch therefore ends it, at the very instruction
 * after which the fiber's registers are saved, and a coroutine that holds from before it arms until it has switched can
 * never be resumed elsewhere too early. User code may switch, so a driver holds anew after it has called any. */
#pragma once

#include "base/barrier.h"
#include "loop/loop.h"

/* For the thread's own loop. False if a seizure is under way, or has been. */
CCO_INLINE bool cco_loop_try_hold(cco_loop *loop, cco_thread *thread) {
    CCO_STORE(thread->loop_holder, thread->fiber, release);
    cco_light_fence();
    /* Acquire: a seizer that gives the loop back releases its changes to the queue. */
    return CCO_LOAD(loop->owner, acquire) == thread;
}

CCO_HIDDEN CCO_ASIDE bool cco_loop_hold_slowly(cco_loop *loop, cco_thread *thread);

/* False if the thread does not own the loop. A thread that has lost its loop stays without it until its driver leaves.
 */
CCO_INLINE bool cco_loop_hold(cco_loop *loop, cco_thread *thread) {
    if (CCO_UNLIKELY(loop != thread->loop)) return false;
    return CCO_LIKELY(cco_loop_try_hold(loop, thread)) || cco_loop_hold_slowly(loop, thread);
}

/* Release: pairs with the seizer's acquire, which then sees the queue as the owner left it. */
CCO_INLINE void cco_loop_let_go(cco_thread *thread) { CCO_STORE(thread->loop_holder, NULL, release); }

/* After a store that the loop's driver must see before it sleeps. If true, it will; if false, poke the loop. */
CCO_INLINE bool cco_loop_is_driven_by(cco_loop *loop, cco_thread *thread) {
    cco_light_fence();
    return CCO_LOAD(loop->owner, relaxed) == thread;
}

/* Makes a waiter ready on `loop`, if that is this thread's and nobody is seizing it. It keeps a hold that the caller
 * has. */
CCO_INLINE bool cco_loop_try_deliver(cco_loop *loop, cco_thread *thread, cco_waiter *waiter) {
    if (CCO_UNLIKELY(!loop || loop != thread->loop)) return false;
    cco_fiber *earlier_holder = CCO_LOAD(thread->loop_holder, relaxed);
    bool is_held = cco_loop_try_hold(loop, thread);
    if (CCO_LIKELY(is_held)) cco_queue_push(&loop->ready, waiter);
    CCO_STORE(thread->loop_holder, earlier_holder, release);
    return is_held;
}

/* The same for any loop, from any thread. */
CCO_INLINE void cco_loop_deliver(cco_loop *loop, cco_thread *thread, cco_waiter *waiter) {
    if (!cco_loop_try_deliver(loop, thread, waiter)) cco_loop_post(loop, waiter);
}

/* Returns the owner that it was taken from, or NULL if that is using it or there is none. Until cco_loop_end_seizure
 * the caller may use what is the owner's, and must not take a source's lock: the owner may be waiting with one. */
cco_thread *cco_loop_seize(cco_loop *loop);
/* Gives it to `owner`. With NULL it has none until some thread enters it. */
void cco_loop_end_seizure(cco_loop *loop, cco_thread *owner);
/* For cco_loop_enter. */
void cco_loop_take_ownership(cco_loop *loop, cco_thread *thread);
