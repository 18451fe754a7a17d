/* The guard below each stack, and the report of an overflow into one. */
#pragma once

#include "base/base.h"

/* Makes `count` guards, `stride` bytes apart, fault on any access. On failure it leaves a reason. Otherwise it sets
 * `heavy` to how many of them took mappings of their own. */
bool cco_guards_install(char *first, size_t stride, unsigned count, unsigned *heavy);
/* After unmapping guards that were installed. */
void cco_guards_forget(unsigned heavy);

/* In overflow.c. Sees that a fiber which overflows its stack on this thread is named before the process aborts. */
void cco_overflow_watch_thread(void);
/* As the thread exits. */
void cco_overflow_forget_thread(void);
