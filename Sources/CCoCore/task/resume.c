/* Running a coroutine until it switches back, and acting on why it did. */
#include "base/dispatch.h"
#include "fiber/switch.h"
#include "loop/ownership.h"
#include "task/scheduler.h"
#include "task/wait.h"

enum { DEEPEST_INLINE_MOVE = 16 };

/* A scheduler that runs tasks inline would nest one resume inside the last for ever. So that inner resume only takes
 * note, and this returns true to have the outer one run the coroutine again. */
static bool resubmit(cco_coroutine *coroutine, cco_thread *thread) {
    cco_coroutine *outer = cco_tasks_of(thread)->resubmitting;
    cco_tasks_of(thread)->resubmitting = coroutine;
    cco_coroutine_submit(coroutine);
    bool ran_inline = cco_tasks_of(thread)->resubmitting == NULL;
    cco_tasks_of(thread)->resubmitting = outer;
    return ran_inline;
}

/* A yield also ends the round, so that timers and other threads' news are seen before the coroutine's next turn. */
static void requeue(cco_loop *loop, cco_thread *thread, cco_waiter *yielded) {
    cco_count_calls(loop, thread);
    if (!cco_loop_hold(loop, thread)) {
        cco_loop_post(loop, yielded);
        return;
    }
    cco_queue_push(&loop->ready, yielded);
    CCO_STORE(loop->turns, 0, relaxed);
    loop->was_yielded = true;
    cco_loop_let_go(thread);
}

/* For a coroutine that runs inline on some loop's thread, and holds that loop up. */
static void collect_for_host(cco_thread *thread) {
    if (!thread->loop || !cco_loop_hold(thread->loop, thread)) return;
    cco_loop_collect(thread->loop);
    cco_loop_let_go(thread);
}

/* For one that has moved, or has no loop. Returns whether to run it again at once. */
CCO_NOINLINE static bool send_on(cco_coroutine *coroutine, cco_thread *thread) {
    if (coroutine->departure == CCO_PARKED) return cco_handshake_parked(coroutine) && resubmit(coroutine, thread);
    if (coroutine->departure == CCO_YIELDED) {
        collect_for_host(thread);
        return resubmit(coroutine, thread);
    }
    if (coroutine->ready.waiter.loop) {
        cco_loop_deliver(coroutine->ready.waiter.loop, thread, &coroutine->ready.waiter);
        return false;
    }
    if (cco_tasks_of(thread)->resume_depth > DEEPEST_INLINE_MOVE) return resubmit(coroutine, thread);
    cco_coroutine_submit(coroutine); /* it must run inside the new scheduler's call, which may hold a lock for it */
    return false;
}

/* The same for any. */
CCO_INLINE bool see_off(cco_coroutine *coroutine, cco_thread *thread) {
    if (coroutine->departure == CCO_ENDED) {
        cco_event_report(thread, CCO_EVENT_END, coroutine);
        cco_coroutine_end(coroutine, thread);
    } else if (coroutine->departure == CCO_YIELDED && coroutine->ready.waiter.loop) {
        requeue(coroutine->ready.waiter.loop, thread, &coroutine->ready.waiter);
    } else {
        return send_on(coroutine, thread);
    }
    return false;
}

/* A loop does this once a round. Out of line, since the call needs room on the stack. */
CCO_NOINLINE static void read_clock(cco_thread *thread) { thread->coarse_now = cco_coarse_clock(); }

/* Returns the coroutine that switched back: after direct hand-overs, not the one that was entered. NULL if it
 * has parked on its loop, which leaves nothing to do. */
static cco_coroutine *enter(cco_coroutine *coroutine, cco_thread *thread) {
    coroutine->resumer = thread->fiber;
    thread->budget = cco_tasks_of(thread)->full_budget;
    if (CCO_UNLIKELY(!coroutine->ready.waiter.loop)) read_clock(thread);
    cco_event_report(thread, CCO_EVENT_RUN, coroutine);
#if CCO_CHECKS_QUEUE
    void *outer_queue = cco_tasks_of(thread)->queue_at_resume;
    cco_tasks_of(thread)->queue_at_resume = cco_dispatch_current_queue();
#endif
    cco_fiber *top = coroutine->ready.top;
    uintptr_t departed = cco_fiber_switch(thread, thread->fiber, top, cco_wait_conclude(top, thread));
#if CCO_CHECKS_QUEUE
    cco_tasks_of(thread)->queue_at_resume = outer_queue;
#endif
    return (cco_coroutine *)departed;
}

void cco_coroutine_resume(cco_coroutine *coroutine) {
    cco_thread *thread = cco_this_thread();
    if (CCO_UNLIKELY(cco_tasks_of(thread)->resubmitting == coroutine)) {
        cco_tasks_of(thread)->resubmitting = NULL;
        return;
    }
    (void)CCO_LOAD(coroutine->handshake, acquire); /* before any other read; see cco_coroutine_submit */
    cco_thread_prepare(thread);
    bool has_fiber = coroutine->ready.top || cco_coroutine_bind_to_spare(coroutine, thread);
    if (CCO_UNLIKELY(!has_fiber) && !cco_coroutine_bind(coroutine, thread)) return;
    int32_t outer_budget = thread->budget; /* a caller that keeps running others inline must still yield */
    cco_tasks_of(thread)->resume_depth++;
    do {
        coroutine = enter(coroutine, thread);
    } while (coroutine && CCO_UNLIKELY(see_off(coroutine, thread)));
    cco_tasks_of(thread)->resume_depth--;
    thread->budget = outer_budget;
}
