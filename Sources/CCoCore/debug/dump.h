#pragma once

#include "base/base.h"
#include "host/debug.h"

/* Who waits on what: on one scheduler, or if that is NULL everywhere and with backtraces. Free the result. */
char *cco_describe(cco_scheduler *only);
