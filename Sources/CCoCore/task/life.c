/* The two ends of a coroutine's run: it gets a stack when it first runs, and gives all back when its body has returned.
 */
#include "fiber/creation.h"
#include "fiber/swift_state.h"
#include "fiber/task_locals.h"
#include "task/drive.h"
#include "task/scheduler.h"
#include "task/scope.h"

/* The order matters twice. Whoever finds the coroutine gone from the tree must see that it has finished. And a dump
 * reads the stacks of the coroutines in the tree, so the stack is given back only afterwards. */
CCO_INLINE void finish(cco_coroutine *coroutine, cco_thread *thread, cco_fiber *unused_fiber) {
    CCO_STORE(coroutine->finished, true, release);
    cco_region_dissolve(&coroutine->region);
    if (unused_fiber) cco_fiber_destroy(unused_fiber, thread);
    cco_count_add(thread, CCO_COUNT_COROUTINES, -1);
    if (coroutine->is_awaited) cco_latch_open(&coroutine->ended);
    if (coroutine->group) cco_group_dismiss(coroutine->group);
    if (coroutine->room.handle) cco_swift_release(coroutine->room.handle);
    if (cco_drop_reference(&coroutine->references)) cco_coroutine_free(coroutine, thread);
}

CCO_INLINE void finish_and_dismiss(cco_coroutine *coroutine, cco_thread *thread, cco_fiber *unused_fiber) {
    cco_scheduler *scheduler = coroutine->scheduler;
    cco_loop *loop = coroutine->ready.waiter.loop;
    finish(coroutine, thread, unused_fiber);
    scheduler->kind->dismiss(scheduler, loop);
}

/* A coroutine on a loop ends on its own stack, if the thread will keep that, and so can pass the thread straight on to
 * the next. The callbacks that its end sets off run as if outside it. */
CCO_INLINE cco_fiber_exit end_in_place(cco_coroutine *coroutine, cco_fiber *fiber, cco_thread *thread) {
    cco_loop *loop = coroutine->ready.waiter.loop;
    cco_fiber *resumer = coroutine->resumer;
    fiber->coroutine = NULL;
    fiber->region = &cco_root_region;
    fiber->name = NULL;
    cco_count_add(thread, CCO_COUNT_STACKS, -1);
    finish_and_dismiss(coroutine, thread, NULL);
    cco_fiber_keep(fiber, thread);
    return cco_exit_to_successor(loop, thread, resumer);
}

static cco_fiber_exit run_body(cco_fiber *fiber) {
    cco_coroutine *coroutine = fiber->coroutine;
    cco_task_locals_enter(coroutine->locals, coroutine->entry, coroutine->context);
    if (CCO_UNLIKELY(coroutine->region.pending_error)) cco_region_report_pending(&coroutine->region);
    cco_thread *thread = cco_thread_if_attached();
    /* A sanitizer cannot forget the fiber that is running. */
    if (!CCO_SANITIZED && coroutine->ready.waiter.loop && cco_fiber_is_worth_keeping(fiber, thread) &&
        !cco_events_are_observed()) {
        return end_in_place(coroutine, fiber, thread);
    }
    coroutine->departure = CCO_ENDED;
    return (cco_fiber_exit){coroutine->resumer, (uintptr_t)coroutine};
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

bool cco_coroutine_bind_to_spare(cco_coroutine *coroutine, cco_thread *thread) {
    if (CCO_UNLIKELY(cco_region_is_cancelled(&coroutine->region))) return false;
    cco_fiber *spare = cco_fiber_take_spare(thread, coroutine->stack_class);
    if (CCO_LIKELY(spare)) bind_to(spare, coroutine, thread);
    return spare != NULL;
}

bool cco_coroutine_bind(cco_coroutine *coroutine, cco_thread *thread) {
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

CCO_NOINLINE void cco_coroutine_end(cco_coroutine *coroutine, cco_thread *thread) {
    finish_and_dismiss(coroutine, thread, coroutine->fiber);
}

void cco_coroutine_refuse(cco_coroutine *coroutine, cco_status why) {
    skip_body(coroutine, why);
    finish(coroutine, cco_this_thread(), NULL);
}
