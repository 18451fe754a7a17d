/* Which region the running code is in, and the error that a loop has left pending there. */
#pragma once

#include "task/coroutine.h"

/* The running fiber's code is inside `region` between these two. */
void cco_region_enter(cco_region *region, cco_region_kind kind);
void cco_region_leave(cco_region *region);

/* For a region that has ended with an error still pending, which no call is left to throw. */
void cco_region_report_pending(cco_region *region);

/* Around a wait: hangs each generator that `fiber` is running inside under its consumer's region, so that cancelling
 * the consumer reaches the wait. The rest of the time the two are apart, which keeps a generator's step free of locks.
 */
void cco_generators_tie(cco_fiber *fiber);
void cco_generators_untie(cco_fiber *fiber);

/* Whether a deadline may cancel the code on `fiber`, or a consumer that it is running for. */
CCO_INLINE bool cco_is_timed(cco_fiber *fiber) {
    while (CCO_UNLIKELY(fiber->generator) && !fiber->region->is_timed) fiber = fiber->consumer;
    return fiber->region->is_timed;
}

/* The parent for a coroutine that `fiber` launches. A generator is no coroutine, so what its body launches belongs to
 * the consumer, unless a region of the body's own is in between. */
CCO_INLINE cco_region *cco_region_for_children(cco_fiber *fiber) {
    while (CCO_UNLIKELY(fiber->generator) && fiber->region == fiber->own_region) fiber = fiber->consumer;
    return CCO_UNLIKELY(fiber->region->kind == CCO_REGION_CATCHER) ? &cco_root_region : fiber->region;
}
