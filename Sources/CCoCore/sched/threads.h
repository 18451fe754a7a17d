/* The one set of threads that come and go. Pools take theirs from it, and so does work that blocks. */
#pragma once

#include "base/base.h"

/* The threads that one lane of blocking work may have, and that a pool may have beyond its workers. Enough that a few
 * stuck calls hold up nothing; each costs a stack. */
enum { CCO_MOST_EXTRA_THREADS = 64 };

/* Calls `main` on an idle thread or a new one. `main` returns whether the thread may be used again. */
cco_status cco_threads_run(const char *name, bool (*main)(void *), void *argument);
