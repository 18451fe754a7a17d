/* All that the engine knows of the Swift runtime, which need not be linked. */
#pragma once

#include "base/base.h"

/* Points the thread at its copies of the words. False if Swift is linked but has not been probed yet. */
bool cco_swift_locate_words(cco_thread *thread);
void cco_swift_swap_by_calls(cco_fiber *from, cco_fiber *to);
void cco_swift_release(void *object);
/* A readable name to free, or NULL. */
char *cco_swift_demangle(const char *symbol);
