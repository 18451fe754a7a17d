/* Running a coroutine until it switches back, and acting on why it did.
 *
 * A coroutine counts as parked only once its switch has finished. A pinned one needs no more than that: only its own
 * thread resumes it. For any other, the waker and the resumer each swap `handshake`, and the second one submits it:
 *
 *   the switch ends first:  RUNNING -> PARKED (resumer), then -> WOKEN (waker, who submits)
 *   the wake comes first:   RUNNING -> WOKEN (waker), then -> PARKED (resumer, who submits) */
#include "sched/resume.h"
#include "core/wait.h"
#include "fiber/switch.h"
#include "sched/dispatch.h"
#include "sched/scheduler.h"

enum { RUNNING, PARKED, WOKEN };
enum { DEEPEST_INLINE_MOVE = 16 };

static void submit(cco_coroutine *coroutine) {
    /* Release: the next thread to run it acquires, and so sees its saved registers, whatever carries it there. */
    CCO_STORE(coroutine->handshake, RUNNING, release);
    coroutine->scheduler->kind->submit(coroutine->scheduler, coroutine, false);
}

/* A scheduler that runs tasks inline would nest one resume inside the last for ever. So that inner resume only takes
 * note, and this returns true to have the outer one run the coroutine again. */
static bool resubmit(cco_coroutine *coroutine, cco_thread *thread) {
    cco_coroutine *outer = thread->resubmitting;
    thread->resubmitting = coroutine;
    submit(coroutine);
    bool ran_inline = thread->resubmitting == NULL;
    thread->resubmitting = outer;
    return ran_inline;
}

/* Returns whether to run it again at once. */
static bool see_off(cco_coroutine *coroutine, cco_thread *thread) {
    cco_loop *loop = coroutine->waiter.loop;
    switch ((cco_departure)coroutine->departure) {
    case CCO_ENDED: cco_coroutine_end(coroutine, thread); return false;
    case CCO_PARKED:
        return !loop && atomic_exchange(&coroutine->handshake, PARKED) == WOKEN && resubmit(coroutine, thread);
    case CCO_YIELDED:
        if (loop) {
            cco_loop_requeue(loop, &coroutine->waiter);
            return false;
        }
        if (thread->loop) cco_loop_collect(thread->loop); /* it runs inline on that loop's thread, and holds it up */
        return resubmit(coroutine, thread);
    case CCO_MOVED:
        if (loop) {
            cco_wake(thread, &coroutine->waiter);
            return false;
        }
        if (thread->resume_depth > DEEPEST_INLINE_MOVE) return resubmit(coroutine, thread);
        submit(coroutine); /* it must run inside the new scheduler's call, which may hold a lock for it */
        return false;
    }
    return false;
}

/* Returns the coroutine that switched back: after direct hand-overs, not the one that was entered. */
static cco_coroutine *enter(cco_coroutine *coroutine, cco_thread *thread) {
    (void)CCO_LOAD(coroutine->handshake, acquire);
    coroutine->resumer = thread->fiber;
    thread->budget = CCO_BUDGET;
#if CCO_CHECKS_QUEUE
    void *outer_queue = thread->queue_at_resume;
    thread->queue_at_resume = cco_dispatch_current_queue();
#endif
    cco_fiber *top = coroutine->top;
    uintptr_t departed = cco_fiber_switch(thread, thread->fiber, top, cco_wait_conclude(top, thread));
#if CCO_CHECKS_QUEUE
    thread->queue_at_resume = outer_queue;
#endif
    return (cco_coroutine *)departed;
}

void cco_coroutine_resume(cco_coroutine *coroutine) {
    cco_thread *thread = cco_this_thread();
    if (CCO_UNLIKELY(thread->resubmitting == coroutine)) {
        thread->resubmitting = NULL;
        return;
    }
    cco_thread_prepare(thread);
    if (!coroutine->top && !cco_coroutine_bind(coroutine, thread)) return;
    int32_t outer_budget = thread->budget; /* a caller that keeps running others inline must still yield */
    thread->resume_depth++;
    do {
        coroutine = enter(coroutine, thread);
    } while (see_off(coroutine, thread));
    thread->resume_depth--;
    thread->budget = outer_budget;
}

void cco_coroutine_wake(cco_waiter *waiter) {
    cco_coroutine *coroutine = cco_coroutine_of(waiter);
    if (waiter->loop) {
        cco_loop_post(waiter->loop, waiter);
    } else if (atomic_exchange(&coroutine->handshake, WOKEN) == PARKED) {
        submit(coroutine);
    }
}
