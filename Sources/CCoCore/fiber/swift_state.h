/* What the engine knows of the Swift runtime, which need not be linked. */
#pragma once

#include "base/base.h"

#define CCO_SWIFT_RUNTIME __attribute__((weak))

/* The calling thread's copy of one of CCO_SWIFT_WORDS, or NULL if that word has not been found. */
void **cco_swift_word(int which);
/* Whether the lists of task-local values have been found; and, if so, where a Task keeps the head of its own. */
bool cco_swift_locals_are_known(void);
void **cco_swift_locals_of_task(void *task);

/* Points the thread at its copies of the words. False if Swift is linked but has not been probed yet. */
bool cco_swift_locate_words(cco_thread *thread);
void cco_swift_swap_by_calls(cco_fiber *from, cco_fiber *to);
void cco_swift_release(void *object);
/* A readable name to free, or NULL. */
char *cco_swift_demangle(const char *symbol);
