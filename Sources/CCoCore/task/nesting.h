/* The regions that cannot be left before the running code has gone on: its own, those of a consumer that it is a
 * generator for, those around the group that it is a member of, and those around the async code that entered it. */
#pragma once

#include "task/coroutine.h"

/* Visits them from the innermost until `visit` returns true, and returns whether it did. Any lock but a region's may be
 * held. */
bool cco_find_enclosing(bool (*visit)(cco_region *region, void *context), void *context);
