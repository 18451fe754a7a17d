#pragma once

#include "core/base.h"

/* Who waits on what: on one scheduler, or if that is NULL everywhere and with backtraces. Free the result. */
char *cco_describe(cco_scheduler *only);
