/* One thread, started on demand, keeps the timers and descriptors of code that has no loop of its own. */
#pragma once

#include "base/base.h"

/* NULL, with a reason, if its thread cannot start. */
cco_loop *cco_background_loop(void);
