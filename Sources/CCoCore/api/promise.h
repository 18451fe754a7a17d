#pragma once

#include "host/base.h"

/* It opens when the promise is settled. */
cco_latch *cco_promise_latch(cco_promise *promise);
