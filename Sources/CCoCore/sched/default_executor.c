/* The engine's part in making a pool Swift's default executor; see CoPool+DefaultExecutor.swift. */
#include "host/sched.h"
#include "loop/loop.h"
#include "loop/timers.h"
#include "task/scheduler.h"

__attribute__((weak)) extern cco_enqueue_hook swift_task_enqueueGlobal_hook;

/* Release: the runtime's threads read it plainly, and what the hook uses must be there before it is. */
cco_status cco_swift_set_enqueue_hook(cco_enqueue_hook hook) {
    if (!&swift_task_enqueueGlobal_hook || cco_fallback_forced("no-enqueue-hook")) {
        return cco_refuse(CCO_MISUSE, "this Swift runtime does not let its default executor be replaced");
    }
    cco_enqueue_hook none = NULL;
    if (__atomic_compare_exchange_n(&swift_task_enqueueGlobal_hook, &none, hook, false, __ATOMIC_RELEASE,
                                    __ATOMIC_RELAXED)) {
        return CCO_OK;
    }
    return cco_refuse(CCO_MISUSE, "another library has replaced Swift's default executor");
}

cco_status cco_default_executor_prepare(cco_scheduler *pool) {
    return cco_background_loop() ? pool->kind->admit(pool) : CCO_OUT_OF_RESOURCES;
}

typedef struct {
    cco_waiter waiter; /* first; through it the call is made after the timers' lock is released */
    cco_timer timer;
    cco_action action;
    void *context;
} delayed_call;

static void make_call(cco_waiter *waiter) {
    delayed_call *call = (delayed_call *)waiter;
    call->action(call->context);
    free(call);
}

static void call_is_due(cco_timer *timer, cco_queue *claimed) {
    cco_queue_push(claimed, &CCO_CONTAINER(timer, delayed_call, timer)->waiter);
}

/* Not on a worker's loop: a Task that computes there would hold up the sleep that is meant to time it out. */
void cco_default_executor_call_after(int64_t delay, cco_action action, void *context) {
    int64_t due;
    if (__builtin_add_overflow(cco_clock(), delay, &due)) due = CCO_NEVER;
    delayed_call *call = cco_checked(malloc(sizeof *call));
    *call = (delayed_call){.waiter.wake = make_call, .action = action, .context = context};
    cco_timer_start_on(&call->timer, cco_background_loop(), due, call_is_due);
}
