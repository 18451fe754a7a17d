/* The engine's part in making a pool Swift's default executor; see CoPool+DefaultExecutor.swift. */
#include "host/sched.h"
#include "loop/loop.h"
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
