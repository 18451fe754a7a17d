#include "task/scope.h"

void cco_region_enter(cco_region *region, cco_region_kind kind) {
    cco_fiber *fiber = cco_this_thread()->fiber;
    /* A generator's consumer can change, so its regions learn their waiter for each wait. */
    cco_region_init(region, kind, fiber->coroutine && !fiber->generator ? &fiber->coroutine->ready.waiter : NULL);
    if (CCO_UNLIKELY(fiber->generator) && !fiber->own_region->is_rooted) {
        fiber->own_region->is_rooted = true;
        cco_region_attach(fiber->own_region, &cco_root_region);
    }
    cco_region_attach(region, fiber->region);
    fiber->region = region;
}

void cco_region_leave(cco_region *region) {
    cco_region *outer = region->parent; /* the same fiber's, so it cannot have changed */
    cco_this_thread()->fiber->region = outer;
    if (region->cut_short && cco_region_is_cancelled(outer)) outer->cut_short = true;
    cco_region_dissolve(region);
}

void cco_shield_enter(cco_frame *frame) { cco_region_enter(CCO_FRAME_AS(cco_region, frame), CCO_REGION_SHIELD); }

void cco_shield_leave(cco_frame *frame) { cco_region_leave(CCO_FRAME_AS(cco_region, frame)); }

void cco_note_cut_short(void) {
    cco_region *region = cco_this_thread()->fiber->region;
    if (cco_region_is_cancelled(region)) region->cut_short = true;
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
