/* Which region the running code is in. */
#pragma once

#include "task/coroutine.h"

/* The running fiber's code is inside `region` between these two. */
void cco_region_enter(cco_region *region, cco_region_kind kind);
void cco_region_leave(cco_region *region);

/* Around a wait: hangs each generator that `fiber` is running inside under its consumer's region, so that cancelling
 * the consumer reaches the wait. The rest of the time the two are apart, which keeps a generator's step free of locks.
 */
void cco_generators_tie(cco_fiber *fiber);
void cco_generators_untie(cco_fiber *fiber);

/* The parent for a coroutine that `fiber` launches. A generator is no coroutine, so what its body launches belongs to
 * the consumer, unless a region of the body's own is in between. */
CCO_INLINE cco_region *cco_region_for_children(cco_fiber *fiber) {
    while (CCO_UNLIKELY(fiber->generator) && fiber->region == fiber->own_region) fiber = fiber->consumer;
    return fiber->region;
}
