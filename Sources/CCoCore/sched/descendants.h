#pragma once

#include "base/base.h"

/* Calls `body` in the running coroutine, and waits for all that it launched. Its failure cancels those. Actors among
 * them are closed last, and drain. */
cco_status cco_call_with_descendants(cco_body body, void *context);
