#pragma once

#include "core/waiter.h"

/* A coroutine's wake function, for when the waker is not on its loop. */
void cco_coroutine_wake(cco_waiter *waiter);
