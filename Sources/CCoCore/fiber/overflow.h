#pragma once

#include "base/base.h"

/* Sees that a fiber which overflows its stack on this thread is named before the process aborts. */
void cco_overflow_watch_thread(cco_thread *thread);
/* As the thread exits. */
void cco_overflow_forget_thread(cco_thread *thread);
