/* What a dump, a lock and the C API must know of generators. */
#pragma once

#include "fiber/fiber.h"
#include "host/sync.h"

/* For the region of one whose body is waiting. */
cco_fiber *cco_generator_fiber(cco_region *region);
void *cco_generator_context(cco_generator *generator);
/* For a region that a generator's body is in: whether the body is at a yield, in a step that this coroutine took. */
bool cco_generator_awaits_step_by(cco_region *region, cco_coroutine *coroutine);
