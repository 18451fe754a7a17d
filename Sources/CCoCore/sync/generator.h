/* What a dump and the C API must know of generators. */
#pragma once

#include "fiber/fiber.h"
#include "host/sync.h"

/* For the region of one whose body is waiting. */
cco_fiber *cco_generator_fiber(cco_region *region);
void *cco_generator_context(cco_generator *generator);
