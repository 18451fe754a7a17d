/* A Swift `for` loop cannot throw. When its source fails, or a cancellation ends it, it leaves that pending in the
 * innermost region: an error as an object, and a cancellation as `cut_short`. Both follow the code into the regions
 * that it enters, except a shield, and out again. So the check that every suspending call makes of its region finds
 * them, and so does each call that would hand a result on.
 *
 * Code outside any coroutine is in the root region, which all threads share and so can keep nothing. A catcher is a
 * region that gives such code a place, and joins the tree only if another region begins inside it. */
#include "task/scope.h"

static _Atomic(cco_action) report_error;

static void join_tree(cco_region *outermost) {
    if (outermost->is_rooted) return;
    outermost->is_rooted = true;
    cco_region_attach(outermost, &cco_root_region);
}

void cco_region_enter(cco_region *region, cco_region_kind kind) {
    cco_fiber *fiber = cco_this_thread()->fiber;
    cco_region *outer = fiber->region;
    /* A generator's consumer can change, so its regions learn their waiter for each wait. */
    cco_region_init(region, kind, fiber->coroutine && !fiber->generator ? &fiber->coroutine->ready.waiter : NULL);
    region->is_in_step = kind == CCO_REGION_PULL || outer->is_in_step;
    if (CCO_LIKELY(kind != CCO_REGION_SHIELD)) {
        region->is_timed = kind == CCO_REGION_DEADLINE || cco_is_timed(fiber);
        region->cut_short = outer->cut_short;
        if (CCO_UNLIKELY(outer->pending_error)) region->pending_error = cco_pending_take();
    }
    if (CCO_UNLIKELY(fiber->generator)) join_tree(fiber->own_region);
    if (CCO_UNLIKELY(outer->kind == CCO_REGION_CATCHER)) join_tree(outer);
    cco_region_attach(region, outer);
    fiber->region = region;
}

void cco_region_leave(cco_region *region) {
    cco_region *outer = region->parent; /* the same fiber's, so it cannot have changed */
    cco_this_thread()->fiber->region = outer;
    if (region->cut_short && cco_region_is_cancelled(outer)) outer->cut_short = true;
    cco_region_dissolve(region);
    if (CCO_UNLIKELY(region->pending_error)) cco_pending_set(region->pending_error, CCO_LOAD(report_error, relaxed));
}

void cco_region_report_pending(cco_region *region) {
    void *error = region->pending_error;
    region->pending_error = NULL;
    CCO_LOAD(report_error, relaxed)(error);
}

void cco_shield_enter(cco_frame *frame) { cco_region_enter(CCO_FRAME_AS(cco_region, frame), CCO_REGION_SHIELD); }

void cco_shield_leave(cco_frame *frame) { cco_region_leave(CCO_FRAME_AS(cco_region, frame)); }

void cco_catcher_enter(cco_frame *frame) {
    cco_fiber *fiber = cco_this_thread()->fiber;
    assert(fiber->region == &cco_root_region);
    fiber->region = CCO_FRAME_AS(cco_region, frame);
    cco_region_init(fiber->region, CCO_REGION_CATCHER, NULL);
}

void cco_catcher_leave(cco_frame *frame) {
    cco_region *catcher = CCO_FRAME_AS(cco_region, frame);
    cco_this_thread()->fiber->region = &cco_root_region;
    if (catcher->is_rooted) cco_region_dissolve(catcher);
    assert(!catcher->pending_error);
}

bool cco_pending_has_place(void) { return cco_this_thread()->fiber->region != &cco_root_region; }

void cco_pending_set(void *error, cco_action report) {
    CCO_STORE(report_error, report, relaxed);
    cco_region *region = cco_this_thread()->fiber->region;
    if (region == &cco_root_region || region->pending_error) {
        report(error);
    } else {
        region->pending_error = error;
    }
}

void cco_pending_set_cancellation(void) {
    cco_region *region = cco_this_thread()->fiber->region;
    if (cco_region_is_cancelled(region)) region->cut_short = true;
}

cco_status cco_pending_status(void) {
    cco_region *region = cco_this_thread()->fiber->region;
    if (CCO_UNLIKELY(region->pending_error)) return CCO_ERROR_PENDING;
    return region->cut_short ? CCO_CANCELLED : CCO_OK;
}

void *cco_pending_peek(void) { return cco_this_thread()->fiber->region->pending_error; }

void *cco_pending_take(void) {
    cco_region *region = cco_this_thread()->fiber->region;
    void *error = region->pending_error;
    if (error) region->pending_error = NULL;
    return error;
}

/* Innermost first, so that a cancelled consumer further out reaches all of them. */
void cco_generators_tie(cco_fiber *fiber) {
    for (; fiber->generator; fiber = fiber->consumer) {
        if (fiber->own_region->is_rooted) cco_region_detach(fiber->own_region);
        cco_region_attach(fiber->own_region, fiber->consumer->region);
    }
}

void cco_generators_untie(cco_fiber *fiber) {
    for (; fiber->generator; fiber = fiber->consumer) {
        cco_region_detach(fiber->own_region);
        if (fiber->own_region->is_rooted) cco_region_attach(fiber->own_region, &cco_root_region);
    }
}
