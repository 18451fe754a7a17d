/* What waiting and launching must know of generators. */
#pragma once

#include "fiber/fiber.h"

/* Around a wait: hangs each generator that `fiber` is running inside under its consumer's region. */
void cco_generators_tie(cco_fiber *fiber);
void cco_generators_untie(cco_fiber *fiber);
/* Before the body enters a region, whose coroutines must be reachable from the root. */
void cco_generator_join_tree(cco_generator *generator);
/* The parent for a coroutine that `fiber` launches. */
cco_region *cco_region_for_children(cco_fiber *fiber);
/* For the region of one that is tied. */
cco_fiber *cco_generator_fiber(cco_region *region);
void *cco_generator_context(cco_generator *generator);
