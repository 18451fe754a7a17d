/* Running a user's callback as if outside any coroutine, without letting a chain of callbacks use up the stack. */
#include "claim/region.h"
#include "fiber/fiber.h"
#include "host/task.h"
#include "loop/ownership.h"
#include "task/runnable.h"

enum { DEEPEST_NESTING = 8 }; /* fits the smallest stack in a debug build */

typedef struct {
    cco_coroutine *coroutine;
    cco_generator *generator;
    uint64_t serial;
    cco_region *region;
} mask;

struct cco_deferred {
    cco_deferred *next;
    cco_action action;
    void *context;
};

void cco_mask_enter(cco_frame *frame) {
    cco_thread *thread = cco_this_thread();
    cco_fiber *fiber = thread->fiber;
    if (fiber == thread->root) cco_loop_let_go(thread); /* a driver's callback that blocks must hold up only itself */
    *CCO_FRAME_AS(mask, frame) = (mask){fiber->coroutine, fiber->generator, fiber->serial, fiber->region};
    fiber->coroutine = NULL;
    fiber->generator = NULL;
    fiber->serial = 0;
    fiber->region = &cco_root_region;
}

void cco_mask_leave(cco_frame *frame) {
    cco_fiber *fiber = cco_this_thread()->fiber;
    mask *saved = CCO_FRAME_AS(mask, frame);
    fiber->coroutine = saved->coroutine;
    fiber->generator = saved->generator;
    fiber->serial = saved->serial;
    fiber->region = saved->region;
}

void cco_call_outside(cco_action action, void *context) {
    cco_callbacks *callbacks = &cco_loops_of(cco_this_thread())->callbacks; /* masked code stays on its thread */
    if (callbacks->depth >= DEEPEST_NESTING) {
        cco_deferred *call = cco_checked(malloc(sizeof *call));
        *call = (cco_deferred){NULL, action, context};
        *(callbacks->first ? &callbacks->last->next : &callbacks->first) = call;
        callbacks->last = call;
        return;
    }
    cco_frame frame;
    cco_mask_enter(&frame);
    callbacks->depth++;
    action(context);
    while (callbacks->first) {
        cco_deferred call = *callbacks->first;
        free(callbacks->first);
        callbacks->first = call.next;
        call.action(call.context);
    }
    callbacks->depth--;
    cco_mask_leave(&frame);
}

static cco_callbacks exchange(cco_callbacks next) {
    cco_callbacks *callbacks = &cco_loops_of(cco_this_thread())->callbacks;
    cco_callbacks before = *callbacks;
    *callbacks = next;
    return before;
}

cco_callbacks cco_callbacks_put_off(void) { return exchange((cco_callbacks){.depth = DEEPEST_NESTING}); }

cco_deferred *cco_callbacks_resume(cco_callbacks outer) { return exchange(outer).first; }

void cco_callbacks_run(void *calls, void *unused) {
    (void)unused;
    for (cco_deferred *call = calls, *next; call; call = next) {
        next = call->next;
        cco_call_outside(call->action, call->context);
        free(call);
    }
}
