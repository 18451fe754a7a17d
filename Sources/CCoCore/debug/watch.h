#pragma once

#include "base/base.h"

/* From now on, reports on stderr each coroutine or job that holds its thread for longer than that. Call it once. */
cco_status cco_watch_start(int64_t nanoseconds);
