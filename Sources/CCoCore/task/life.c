/* The two ends of a coroutine's run: it gets a stack when it first runs, and gives all back when its body has returned.
 */
#include "fiber/creation.h"
#include "fiber/swift_state.h"
#include "fiber/task_locals.h"
#include "task/scheduler.h"
#include "task/scope.h"

static cco_fiber_exit run_body(cco_fiber *fiber) {
    cco_coroutine *coroutine = fiber->coroutine;
    cco_task_locals_enter(coroutine->locals, coroutine->entry, coroutine->context);
    if (CCO_UNLIKELY(coroutine->region.pending_error)) cco_region_report_pending(&coroutine->region);
    coroutine->departure = CCO_ENDED;
    return (cco_fiber_exit){coroutine->resumer, (uintptr_t)coroutine};
}

/* The order matters twice. Whoever finds the coroutine gone from the tree must see that it has finished. And a dump
 * reads the stacks of the coroutines in the tree, so the stack is given back only afterwards. */
CCO_INLINE void finish(cco_coroutine *coroutine, cco_thread *thread) {
    CCO_STORE(coroutine->finished, true, release);
    cco_region_dissolve(&coroutine->region);
    if (CCO_LIKELY(coroutine->fiber)) cco_fiber_destroy(coroutine->fiber, thread);
    cco_count_add(thread, CCO_COUNT_COROUTINES, -1);
    if (coroutine->is_awaited) cco_latch_open(&coroutine->ended);
    if (coroutine->group) cco_group_dismiss(coroutine->group);
    if (coroutine->room.handle) cco_swift_release(coroutine->room.handle);
    if (cco_drop_reference(&coroutine->references)) cco_coroutine_free(coroutine, thread);
}

CCO_NOINLINE static void skip_body(cco_coroutine *coroutine, cco_status why) {
    cco_frame frame;
    cco_mask_enter(&frame);
    coroutine->entry(coroutine->context, why);
    if (coroutine->locals) cco_task_locals_release(coroutine->locals);
    cco_mask_leave(&frame);
}

CCO_INLINE void bind_to(cco_fiber *fiber, cco_coroutine *coroutine, cco_thread *thread) {
    cco_fiber_init(fiber, thread, run_body);
    fiber->coroutine = coroutine;
    fiber->region = &coroutine->region;
    fiber->name = coroutine->name;
    fiber->site = (cco_site){coroutine->file, coroutine->line};
    coroutine->ready.top = coroutine->fiber = fiber;
}

CCO_RARE static bool bind_slowly(cco_coroutine *coroutine, cco_thread *thread) {
    bool is_cancelled = cco_region_is_cancelled(&coroutine->region);
    cco_fiber *fiber = is_cancelled ? NULL : cco_fiber_on_new_stack(coroutine->stack_class);
    if (fiber) {
        bind_to(fiber, coroutine, thread);
    } else {
        skip_body(coroutine, is_cancelled ? CCO_CANCELLED : CCO_OUT_OF_RESOURCES);
        cco_coroutine_end(coroutine, thread);
    }
    return fiber != NULL;
}

bool cco_coroutine_bind(cco_coroutine *coroutine, cco_thread *thread) {
    bool is_cancelled = cco_region_is_cancelled(&coroutine->region);
    cco_fiber *spare = CCO_UNLIKELY(is_cancelled) ? NULL : cco_fiber_take_spare(thread, coroutine->stack_class);
    if (CCO_UNLIKELY(!spare)) return bind_slowly(coroutine, thread);
    bind_to(spare, coroutine, thread);
    return true;
}

CCO_NOINLINE void cco_coroutine_end(cco_coroutine *coroutine, cco_thread *thread) {
    cco_scheduler *scheduler = coroutine->scheduler;
    cco_loop *loop = coroutine->ready.waiter.loop;
    finish(coroutine, thread);
    scheduler->kind->dismiss(scheduler, loop);
}

void cco_coroutine_refuse(cco_coroutine *coroutine, cco_status why) {
    skip_body(coroutine, why);
    finish(coroutine, cco_this_thread());
}
