/* Swift's per-thread state; see fiber/swift_state.c. */
#pragma once

#include "base.h"

CCO_HOST_BEGIN

/* Call inside a Task. `bind(inside, context)` calls `inside` with a task-local value bound; `is_bound` reads it. */
void cco_swift_probe(void (*bind)(cco_action inside, void *context), bool (*is_bound)(void));
/* How many of the three words were found. */
int cco_swift_probed_words(void);

CCO_HOST_END
